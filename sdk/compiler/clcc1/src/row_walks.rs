//! Unrolls loops in which each work-item walks along a row of its own. Every round of such a loop
//! is a gather. Unrolled, each lane takes several elements in one load, and shuffles sort them.

use crate::llvm::{self, BasicBlock, Layout, Metadata, Module, Opcode, Ty, Val};
use crate::prepare::Entry;
use coprthr_ir::analysis::reachable;
use coprthr_ir::{Query, Set};
use coprthr_vectorise::analysis::access::SCATTERED_RECORD_BYTES;

/// Instructions of a loop, above which its gathers are too small a part of it.
const MAX_LOOP_SIZE: usize = 48;
/// Operations that are followed from an address back to the loop's counter.
const MAX_DEPTH: u32 = 8;
const UNROLL: &str = "function(
    loop-unroll<no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>,
    simplifycfg, early-cse, instcombine<no-verify-fixpoint>, loop-mssa(licm), simplifycfg)";

/// Returns whether there was such a loop.
pub fn unroll(module: &Module, entry: &Entry) -> bool {
    let queries = entry.function.parameters().into_iter().skip(entry.info.args.len());
    let ids = queries
        .zip(&entry.queries)
        .filter(|(_, (query, _))| matches!(query, Query::GlobalId | Query::LocalId));
    let own = reachable(ids.map(|(id, _)| id), |value: Val| value.users());
    let mut is_found = false;
    for block in entry.function.blocks() {
        if let Some(count) = rounds_in_a_record(block, &own, Layout::of(module)) {
            let count = Metadata::constant(Ty::int(32).constant(count));
            let hint = Metadata::list([Metadata::text("llvm.loop.unroll.count"), count]);
            block.terminator().set_metadata("llvm.loop", Metadata::loop_hint(hint));
            is_found = true;
        }
    }
    if is_found {
        llvm::run_passes(module, UNROLL, None);
    }
    is_found
}

/// `None` unless the block is a short loop that walks a row. `own` values differ between work-items.
fn rounds_in_a_record(block: BasicBlock, own: &Set<Val>, layout: Layout) -> Option<u64> {
    let body = block.instructions();
    let may_copy = |instruction: &Val| {
        !instruction.is_instruction(Opcode::LLVMCall)
            || instruction.callee_name().is_some_and(|name| name.starts_with("llvm."))
    };
    let is_loop = block.successors().contains(&block);
    if !is_loop || body.len() > MAX_LOOP_SIZE || !body.iter().all(may_copy) {
        return None;
    }
    let rounds = |load: &Val| {
        let (address, bytes) = (load.operand(0), layout.size(load.ty()));
        let walks = matches!(bytes, 4 | 8)
            && own.contains(&address)
            && step(address, block, layout, MAX_DEPTH) == Some(bytes);
        walks.then(|| u64::from(SCATTERED_RECORD_BYTES) / bytes)
    };
    body.iter().filter(|it| it.is_instruction(Opcode::LLVMLoad)).filter_map(rounds).max()
}

/// By how much an integer or an address grows in each round of a loop of one block.
fn step(value: Val, block: BasicBlock, layout: Layout, depth: u32) -> Option<u64> {
    use Opcode::*;
    let Some(opcode) = value.opcode().filter(|_| !value.is_constant() && value.block() == block)
    else {
        return Some(0);
    };
    let (operands, depth) = (value.operands(), depth.checked_sub(1)?);
    let of = |operand: Val| step(operand, block, layout, depth);
    let unit = |sum: Val| match (sum.opcode()?, sum.operands().len()) {
        (LLVMAdd, _) => Some(1),
        (LLVMGetElementPtr, 2) => Some(layout.size(sum.indexed_type())),
        _ => None,
    };
    match opcode {
        LLVMSExt | LLVMZExt | LLVMTrunc => of(operands[0]),
        LLVMPHI => {
            let (next, _) = value.incoming().into_iter().find(|&(_, from)| from == block)?;
            let unit = unit(next).filter(|_| next.operand(0) == value)?;
            next.operand(1).as_int()?.checked_mul(unit)
        }
        _ => unit(value)?.checked_mul(of(operands[1])?)?.checked_add(of(operands[0])?),
    }
}
