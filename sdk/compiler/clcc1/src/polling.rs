//! Keeps the loads of a loop such as `while (*flag == 0);` inside it.
//!
//! Plain-C kernels wait for the host like that, without `volatile`. A loop *polls* if it reads
//! memory and can end on a test that none of its own counters takes part in, or on a volatile read.
//! It gets a call that LLVM must assume to touch all memory; other loops are optimised as usual.

use crate::llvm::{self, BasicBlock, Builder, Module, Opcode, Ty, Val};
use crate::loops::{Loop, loops};
use crate::opcodes::{BINARY, from_llvm};
use coprthr_ir::Set;
use coprthr_ir::analysis::reachable;

pub const POLL: &str = "__coprthr_poll";

pub fn mark_polling_loops(module: &Module) {
    llvm::run_passes(module, "function(sroa, simplifycfg)", None);
    let defined = llvm::definitions(module);
    let polling: Vec<Loop> = defined.flat_map(loops).filter(Loop::polls).collect();
    for Loop { header, .. } in polling {
        let ty = Ty::function(Ty::void(), &[], false);
        let mut rest = header.instructions().into_iter();
        let builder = Builder::new();
        builder.insert_before(rest.find(|&value| !is_phi(value)).expect("a block has an exit"));
        builder.call(ty, llvm::declare(module, POLL, ty), &[], 0);
    }
}

impl Loop {
    fn polls(&self) -> bool {
        let counters: Set<Val> = self
            .header
            .instructions()
            .into_iter()
            .filter(|&value| self.is_counter(value))
            .collect();
        let stands_still = |value: Val| self.sources(value).is_disjoint(&counters);
        let leaves = |block: &&BasicBlock| {
            block.successors().iter().any(|successor| !self.blocks.contains(successor))
        };
        let conditions =
            self.blocks.iter().filter(leaves).map(|block| block.terminator().operand(0));
        let mut instructions = self.blocks.iter().flat_map(|block| block.instructions());
        let rereads = instructions.any(|value| is_shared_load(value) && stands_still(value));
        conditions.flat_map(|condition| self.tests(condition)).any(|test| {
            let sources = self.sources(test);
            // A phi may hold what a branch on a load decided.
            let can_change = sources.iter().any(|&value| is_phi(value) || is_shared_load(value));
            (rereads && can_change && sources.is_disjoint(&counters))
                || sources.iter().any(|&value| is_shared_load(value) && value.is_volatile())
        })
    }

    /// Whether it is a phi that each round computes anew from its last value.
    fn is_counter(&self, phi: Val) -> bool {
        use Opcode::*;
        let advances = |value: Val| match value.opcode() {
            Some(LLVMAnd | LLVMOr | LLVMXor) | None => false,
            Some(LLVMGetElementPtr | LLVMLoad | LLVMCall) => true,
            Some(opcode) => from_llvm(&BINARY, opcode).is_some(),
        };
        let depends_on_phi = |value: Val| self.sources(value).contains(&phi);
        is_phi(phi) && self.sources(phi).into_iter().filter(|&v| advances(v)).any(depends_on_phi)
    }

    /// The tests that `&&` and `||` join into a condition, as far as the loop computes them.
    fn tests(&self, condition: Val) -> Vec<Val> {
        use Opcode::*;
        let joins = |value: Val| {
            matches!(value.opcode(), Some(LLVMAnd | LLVMOr | LLVMXor | LLVMSelect))
                && value.ty() == Ty::int(1)
        };
        self.reach(condition, joins).into_iter().filter(|&value| !joins(value)).collect()
    }

    /// `value` and all that the loop computes it from.
    fn sources(&self, value: Val) -> Set<Val> {
        self.reach(value, |_| true)
    }

    fn reach(&self, start: Val, passable: impl Fn(Val) -> bool) -> Set<Val> {
        let is_inside = |value: &Val| {
            value.opcode().is_some_and(|opcode| value.is_instruction(opcode))
                && self.blocks.contains(&value.block())
        };
        reachable(Some(start).filter(is_inside), |value| {
            let operands = if passable(value) { value.operands() } else { vec![] };
            operands.into_iter().filter(is_inside)
        })
    }
}

fn is_phi(value: Val) -> bool {
    value.is_instruction(Opcode::LLVMPHI)
}

/// Whether it loads from memory that is not plainly the work-item's own.
fn is_shared_load(value: Val) -> bool {
    let base = |address: &Val| {
        address.is_instruction(Opcode::LLVMGetElementPtr).then(|| address.operand(0))
    };
    matches!(
        value.opcode(),
        Some(Opcode::LLVMLoad | Opcode::LLVMAtomicCmpXchg | Opcode::LLVMAtomicRMW)
    ) && !std::iter::successors(Some(value.operand(0)), base)
        .any(|address| address.is_instruction(Opcode::LLVMAlloca))
}
