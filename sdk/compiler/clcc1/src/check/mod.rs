//! Puts a bounds check around each memory access of a kernel, and a site on each barrier.
//!
//! This works on LLVM's form before it is simplified, since LLVM deletes an access that it can
//! prove to be out of bounds, and merges accesses from different lines.

mod bounds;
mod sites;

use crate::llvm::{self, AtomicOp, Builder, IntPredicate, Layout, Module, Opcode, Ty, Val};
use crate::prepare::{BARRIER, Entry};
pub use bounds::EXTENT;
use bounds::{Bounds, Tracker};
use coprthr_abi::check::{BLANK_IMPORT, FAULT_IMPORT};
use coprthr_abi::request::Source;
use coprthr_ir::analysis::reachable;
use sites::Sites;

/// Takes the place of [`BARRIER`], with the site as its argument.
pub const BARRIER_AT: &str = "__coprthr_barrier_at";

/// How the name of each function starts that stands for one checked access.
const GUARD: &str = "checked.access";

/// In the order of [`coprthr_abi::check::ACCESSES`].
#[derive(Clone, Copy)]
enum AccessKind {
    Read,
    Write,
    Update,
}

struct Access {
    kind: AccessKind,
    pointer: Val,
    bytes: Val,
}

/// Leaves calls that must be inlined. `source` is what reports quote, besides files on disk.
pub fn instrument(module: &Module, entries: &[Entry], source: Option<&Source>) {
    let mut sites = Sites::new(module, source);
    // A pointer that waits in a struct can be followed only once the struct has been split. All
    // others go first, because splitting drops what lies outside a private array.
    for through_memory in [false, true] {
        for entry in entries {
            check_accesses(module, entry, &mut sites, through_memory);
        }
        llvm::run_passes(module, "function(sroa)", None);
    }
    entries.iter().for_each(|entry| name_barriers(module, entry, &mut sites));
    llvm::strip_line_tables(module);
}

fn check_accesses(module: &Module, entry: &Entry, sites: &mut Sites, through_memory: bool) {
    let layout = Layout::of(module);
    let mut tracker = Tracker::new(module, entry, sites);
    let mut guarded = vec![];
    for instruction in entry.function.instructions() {
        let accesses = accesses(instruction, layout);
        if !through_memory && accesses.iter().any(|access| bounds::is_loaded(access.pointer)) {
            continue;
        }
        let checks: Vec<(Access, Bounds)> = (accesses.into_iter())
            .map(|access| (tracker.bounds(access.pointer, sites), access))
            .filter(|(bounds, access)| !bounds.statically_hold(access.bytes))
            .map(|(bounds, access)| (access, bounds))
            .collect();
        if !checks.is_empty() {
            guarded.push((instruction, checks));
        }
    }
    // The bounds may refer to any load, so none is replaced until all have been used.
    let calls: Vec<Val> = (guarded.iter())
        .map(|(instruction, checks)| guard(module, *instruction, checks, sites.of(*instruction)))
        .collect();
    for ((instruction, _), call) in guarded.into_iter().zip(calls) {
        instruction.replace_with(call);
        instruction.erase();
    }
}

fn accesses(instruction: Val, layout: Layout) -> Vec<Access> {
    let operand = |index| instruction.operand(index);
    let one = |kind, pointer, ty| {
        vec![Access { kind, pointer, bytes: layout.size_type().constant(layout.stored_size(ty)) }]
    };
    let block = |kind, index| Access { kind, pointer: operand(index), bytes: operand(2) };
    let callee = instruction.callee_name().unwrap_or_default();
    match instruction.opcode() {
        Some(Opcode::LLVMLoad) => one(AccessKind::Read, operand(0), instruction.ty()),
        Some(Opcode::LLVMStore) => one(AccessKind::Write, operand(1), operand(0).ty()),
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => {
            one(AccessKind::Update, operand(0), operand(1).ty())
        }
        _ if callee.starts_with("llvm.memset") => vec![block(AccessKind::Write, 0)],
        _ if callee.starts_with("llvm.memcpy") || callee.starts_with("llvm.memmove") => {
            vec![block(AccessKind::Write, 0), block(AccessKind::Read, 1)]
        }
        _ => vec![],
    }
}

/// A call that does what the instruction does if the checks pass, and otherwise reports. LLVM's C
/// API cannot split a block, but its inliner does.
fn guard(module: &Module, instruction: Val, checks: &[(Access, Bounds)], site: Val) -> Val {
    let (out, size_type) = (Builder::new(), Layout::of(module).size_type());
    out.insert_before(instruction);
    let mut arguments = vec![];
    for (access, bounds) in checks {
        let bytes = out.resize(access.bytes, size_type, Opcode::LLVMZExt);
        arguments.extend([bounds.object, bounds.offset, bytes, bounds.size, bounds.is_blank]);
    }
    let passed: Vec<(u32, Val)> =
        (0..).zip(instruction.operands()).filter(|(_, operand)| !operand.is_constant()).collect();
    arguments.extend(passed.iter().map(|&(_, operand)| operand));
    let types: Vec<Ty> = arguments.iter().map(|argument| argument.ty()).collect();
    let function = llvm::add_function(module, GUARD, Ty::function(instruction.ty(), &types, false));
    function.make_internal();
    function.add_attribute(None, "alwaysinline");
    let call = out.call(function.global_type(), function, &arguments, 0);

    let (out, parameters) = (Builder::new(), function.parameters());
    let (facts, operands) = parameters.split_at(5 * checks.len());
    let tell = |import, report: &[Val]| {
        let ty = Ty::function(Ty::void(), &Vec::from_iter(report.iter().map(|it| it.ty())), false);
        out.call(ty, llvm::declare(module, import, ty), report, 0);
    };
    out.append_to(function.add_block());
    for ((access, _), &[object, offset, bytes, size, is_blank]) in
        checks.iter().zip(facts.as_chunks().0)
    {
        let (inside, outside) = (function.add_block(), function.add_block());
        let last = out.binary(Opcode::LLVMSub, bytes, size_type.constant(1));
        let starts = out.intrinsic("usub.sat", &[size_type], &[size, last]);
        let fits = out.compare(IntPredicate::LLVMIntULT, offset, starts);
        let is_empty = out.compare(IntPredicate::LLVMIntEQ, bytes, size_type.zero());
        out.branch(out.binary(Opcode::LLVMOr, fits, is_empty), inside, outside);
        out.append_to(outside);
        let report = [site, object, size_type.constant(access.kind as u64), offset, bytes, size];
        tell(FAULT_IMPORT, &report);
        out.ret(skipped_result(instruction));

        out.append_to(inside);
        let (first, rest) = (function.add_block(), function.add_block());
        let flag = out.load(Ty::int(8), is_blank, 1);
        out.branch(out.compare(IntPredicate::LLVMIntNE, flag, flag.ty().zero()), first, rest);
        out.append_to(first);
        let kind = if only_writes(instruction) { AccessKind::Write } else { access.kind };
        tell(BLANK_IMPORT, &[site, object, size_type.constant(kind as u64), is_blank]);
        out.jump(rest);
        out.append_to(rest);
    }
    let copy = out.copy(instruction);
    passed.iter().zip(operands).for_each(|(&(index, _), &new)| copy.set_operand(index, new));
    out.ret((copy.ty() != Ty::void()).then_some(copy));
    call
}

/// Whether it is an exchange, or the load with which clang starts `out[i].x = 1`.
fn only_writes(instruction: Val) -> bool {
    use Opcode::{LLVMAtomicRMW, LLVMInsertElement, LLVMLoad, LLVMShuffleVector, LLVMStore};
    if instruction.is_instruction(LLVMAtomicRMW) {
        return instruction.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpXchg;
    }
    let carries = |value: Val| {
        value == instruction
            || matches!(value.opcode(), Some(LLVMInsertElement | LLVMShuffleVector))
    };
    let puts_back =
        |user: Val| user.is_instruction(LLVMStore) && user.operand(1) == instruction.operand(0);
    instruction.is_instruction(LLVMLoad)
        && reachable([instruction], |value| if carries(value) { value.users() } else { vec![] })
            .into_iter()
            .all(|user| carries(user) || puts_back(user))
}

/// The result of an access that was left out.
fn skipped_result(instruction: Val) -> Option<Val> {
    let ty = instruction.ty();
    if instruction.is_instruction(Opcode::LLVMAtomicCmpXchg) {
        // A loop that tries until it succeeds would never end.
        return Some(Val::plain_struct(&[ty.member(0).zero(), Ty::int(1).constant(1)]));
    }
    (ty != Ty::void()).then(|| ty.zero())
}

fn name_barriers(module: &Module, entry: &Entry, sites: &mut Sites) {
    let is_barrier = |call: &Val| call.callee_name().as_deref() == Some(BARRIER);
    for barrier in entry.function.instructions().into_iter().filter(is_barrier) {
        let ty = Ty::function(Ty::void(), &[Ty::pointer()], false);
        let callee = llvm::declare(module, BARRIER_AT, ty);
        callee.add_attribute(None, "convergent");
        let out = Builder::new();
        out.insert_before(barrier);
        out.call(ty, callee, &[sites.of(barrier)], 0);
        barrier.erase();
    }
}
