//! Settles every choice that could change a floating-point result, before versions part.

use crate::llvm::{self, Builder, Module, Opcode, Val};

/// Afterwards each product and sum is either fused or rounded twice, and no operation is relaxed.
pub fn settle(module: &Module, fuses: bool) {
    let out = Builder::new();
    for function in llvm::definitions(module) {
        for instruction in function.instructions() {
            let is_open =
                instruction.callee_name().is_some_and(|name| name.starts_with("llvm.fmuladd."));
            let terms = match is_open {
                true => Some((instruction.arguments(), [false; 2])),
                false => contractible(instruction).filter(|_| fuses),
            };
            let Some((terms, negated)) = terms else { continue };
            out.insert_before(instruction);
            let [left, addend] = [0, 1].map(|at| {
                if negated[at] { out.negate_float(terms[2 * at]) } else { terms[2 * at] }
            });
            instruction.replace_with(if fuses {
                out.intrinsic("fma", &[left.ty()], &[left, terms[1], addend])
            } else {
                out.binary(Opcode::LLVMFAdd, out.binary(Opcode::LLVMFMul, left, terms[1]), addend)
            });
            instruction.erase();
        }
        function.instructions().into_iter().for_each(Val::make_exact);
    }
}

/// The factors and the addend of a sum that may be fused, and whether the product and the addend are negated.
fn contractible(sum: Val) -> Option<(Vec<Val>, [bool; 2])> {
    let is_difference = sum.is_instruction(Opcode::LLVMFSub);
    if !(is_difference || sum.is_instruction(Opcode::LLVMFAdd)) || !sum.allows_contraction() {
        return None;
    }
    let is_product = |&at: &u32| {
        let term = sum.operand(at);
        term.is_instruction(Opcode::LLVMFMul)
            && term.allows_contraction()
            && term.block() == sum.block()
    };
    let at = (0..2).find(is_product)?;
    let terms = [sum.operand(at).operands(), vec![sum.operand(1 - at)]].concat();
    Some((terms, [is_difference && at == 1, is_difference && at == 0]))
}
