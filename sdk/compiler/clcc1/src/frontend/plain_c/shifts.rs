//! Gives plain C's shifts the meaning that they have in OpenCL C, where only as many low bits of
//! the count are used as the shifted type needs. C leaves a greater count undefined.

use super::diagnostics::{self, Place, Places};
use crate::Result;
use crate::clang::Job;
use crate::frontend::preprocessed::insert;
use crate::llvm::{self, Builder, Opcode};

/// By these clang tells of the constant counts that it has already folded in its own way.
pub const WARNINGS: [&str; 3] =
    ["-Wshift-count-overflow", "-Wshift-count-negative", "-Wgnu-folding-constant"];

pub fn is_warning(line: &str) -> bool {
    WARNINGS[..2].iter().any(|warning| line.ends_with(&format!("{warning}]")))
        || folded_count(line).is_some()
}

/// In preprocessed text. The warning does not give the type's width, so each count is cut until it fits.
pub fn mask_constant_counts(job: &Job, text: &mut Vec<u8>) -> Result<()> {
    for mask in [127, 63, 31] {
        let places = Places::of(text);
        let closing = format!(") & {mask})");
        let mut insertions = vec![];
        for warning in diagnostics::find(job, text)?.lines().filter(|line| is_warning(line)) {
            let offset = |place| places.offset(place);
            if let Some((operator, count)) = folded_count(warning) {
                // A sum binds tighter than a shift, so this needs no end of the count.
                insertions.push((offset(operator) + 2, format!("{} + ", (count & mask) - count)));
            }
            let offsets = diagnostics::range(warning).into_iter().flatten().map(offset);
            insertions.extend(offsets.zip(["((".into(), closing.clone()]));
        }
        insert(text, insertions);
    }
    Ok(())
}

/// Where C wants a constant, clang gives the operator's place and the count, as in
/// `<stdin>:9:20: note: shift count 33 >= width of type 'int' (32 bits)`.
fn folded_count(note: &str) -> Option<(Place, i128)> {
    let (place, text) = note.split_once(": note: ")?;
    let count = text.trim_start_matches("negative ").strip_prefix("shift count ")?;
    let mut numbers = place.rsplit(':').map(|number| number.parse().ok());
    let (column, line) = (numbers.next()??, numbers.next()??);
    Some(((line, column), count.split(' ').next()?.parse().ok()?))
}

/// Those that are left for run time.
pub fn mask_counts(bitcode: &[u8]) -> Result<Vec<u8>> {
    let (module, out) = (llvm::parse(bitcode)?, Builder::new());
    for shift in llvm::functions(&module).flat_map(llvm::Val::instructions) {
        if matches!(shift.opcode(), Some(Opcode::LLVMShl | Opcode::LLVMLShr | Opcode::LLVMAShr)) {
            out.insert_before(shift);
            let bits = shift.ty().scalar().int_bits();
            shift.set_operand(1, out.by(Opcode::LLVMURem, shift.operand(1), bits.into()));
        }
    }
    Ok(llvm::to_bitcode(&module))
}
