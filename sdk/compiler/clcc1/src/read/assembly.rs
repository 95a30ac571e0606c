//! `asm` statements with no instructions, which programs use to hold an optimiser back.

use super::{Parts, Reader, Result};
use crate::ProgramError::Restricted;
use crate::llvm::Val;
use coprthr_ir::{Access, Op, Ordering, Type};

impl Reader<'_> {
    pub(super) fn assembly(&mut self, call: Val) -> Result<Parts> {
        let (template, constraints) = call.callee().assembly();
        let is_comment =
            |line: &str| line.is_empty() || line.starts_with('#') || line.starts_with("//");
        if !template.lines().map(str::trim).all(is_comment) {
            return Err(Restricted(
                "an `asm` statement cannot hold instructions, since kernels are compiled for several processors and vector widths; write it in C",
            ));
        }
        // Outputs come first. One with `*` is written through an argument, and the others are the result.
        let (mut arguments, mut outputs) = (call.arguments().into_iter(), vec![]);
        for constraint in constraints.split(',').filter(|text| !text.is_empty()) {
            if let Some(output) = constraint.strip_prefix('=') {
                outputs.push((output.contains('*').then(|| arguments.next()).flatten(), None));
            } else if constraint == "~{memory}" {
                self.out.emit(Op::Fence(Ordering::Relaxed), Type::VOID, &[]);
            } else if !constraint.starts_with('~') {
                let tied = constraint.split('|').find_map(|choice| choice.parse::<usize>().ok());
                let input = arguments.next();
                tied.into_iter().for_each(|output| outputs[output].1 = input);
            }
        }
        let result_count = outputs.iter().filter(|(address, _)| address.is_none()).count();
        let (mut result, mut number) = (vec![], 0);
        for (address, input) in outputs {
            match (address, input) {
                (Some(address), Some(input)) => {
                    self.store_value(address, input, Access::aligned(1))?
                }
                (Some(_), None) => {}
                (None, _) => {
                    let ty = if result_count == 1 { call.ty() } else { call.ty().member(number) };
                    let (kept, types) =
                        (self.parts(input.unwrap_or(ty.zero()))?, self.scalars(ty)?);
                    result.extend(self.repack(&kept, types[0].1, types.len()));
                    number += 1;
                }
            }
        }
        Ok(result)
    }
}
