//! Gives each function a frame, and each mark its arguments.

use super::{DIMENSIONS, DebugInfo, Frame, IDS, STATEMENT, VARIABLE};
use crate::llvm::{self, Builder, Layout, Module, Opcode, Val};
use crate::prepare::{Entry, INLINE};
use coprthr_ir::analysis::reachable;

/// Inlines everything first.
pub fn lay_out(module: &Module, entries: &[Entry]) -> DebugInfo {
    llvm::run_passes(module, INLINE, None);
    let layout = Layout::of(module);
    let mut info = DebugInfo {
        units: module.compile_units(),
        statements: vec![],
        frames: vec![],
        word_bytes: layout.size(layout.size_type()),
    };
    for function in llvm::definitions(module) {
        let marks = calls(function, STATEMENT);
        let Some(first) = marks.first() else { continue };
        // Unrolling would give a line several places.
        first.callee().add_attribute(None, "noduplicate");
        let entry = entries.iter().find(|entry| entry.function == function);
        let (frame, address) = fill_frame(module, function, entry);
        for mark in marks {
            mark.set_operand(0, mark.operand(0).ty().constant(info.statements.len() as u64));
            mark.set_operand(1, address);
            info.statements.push((mark.location().expect("it was given one"), info.frames.len()));
        }
        info.frames.push(frame);
    }
    info
}

fn calls(function: Val, callee: &str) -> Vec<Val> {
    let is_call = |instruction: &Val| instruction.callee_name().as_deref() == Some(callee);
    function.instructions().into_iter().filter(is_call).collect()
}

/// Returns its address too.
fn fill_frame(module: &Module, function: Val, entry: Option<&Entry>) -> (Frame, Val) {
    let instructions = function.blocks()[0].instructions();
    let is_fixed = |instruction: &&Val| instruction.is_instruction(Opcode::LLVMAlloca);
    let (fixed, code) = instructions.split_at(instructions.iter().take_while(is_fixed).count());
    let mut frame = Frame { has_ids: entry.is_some(), ..Frame::default() };
    // Each with the instruction before which it is known.
    let mut words = Vec::from_iter(entry.into_iter().flat_map(ids).map(|id| (id, code[0])));
    let declarations = calls(function, VARIABLE);
    for &call in &declarations {
        let (Some(variable), Some(at)) = (call.attached_variable(VARIABLE), call.location()) else {
            continue;
        };
        let address = call.operand(0);
        let is_early = address.is_parameter() || fixed.contains(&address);
        frame.private.push((variable, at, words.len() as u64));
        words.push((address, if is_early { code[0] } else { call }));
    }
    for global in llvm::variables(module).filter(|&global| uses(function, global)) {
        let Some(variable) = global.source_variable() else { continue };
        let hides_another = frame.private.iter().any(|(other, ..)| other.name() == variable.name());
        if let (Some(name), Some(ty), false) = (variable.name(), variable.ty(), hides_another) {
            frame.shared.push((name, ty, words.len() as u64));
            words.push((global, code[0]));
        }
    }

    let (out, word) = (Builder::new(), Layout::of(module).size_type());
    let align = word.int_bits() / 8;
    out.insert_before(instructions[0]);
    let address = out.alloca(word.array(words.len().max(1) as u64), align);
    for (index, (value, before)) in (0..).zip(words) {
        out.insert_before(before);
        out.store(out.index(word, address, word.constant(index)), value, align);
    }
    declarations.into_iter().for_each(Val::erase);
    (frame, address)
}

fn ids(entry: &Entry) -> Vec<Val> {
    let answers = entry.function.parameters().split_off(entry.info.args.len());
    let answer = |query| {
        answers[entry.queries.iter().position(|&asked| asked == query).expect("it was asked for")]
    };
    let queries = IDS.into_iter().flat_map(|id| (0..DIMENSIONS).map(move |axis| (id, axis)));
    queries.map(answer).collect()
}

fn uses(function: Val, global: Val) -> bool {
    let is_part = |value: Val| value == global || (value.is_constant() && value.opcode().is_some());
    let users = reachable([global], |value| if is_part(value) { value.users() } else { vec![] });
    users.into_iter().any(|user| !user.is_constant() && user.block().function() == function)
}
