//! Makes each kernel one simple function, with the work-item's ids as parameters.

use crate::llvm::{self, Builder, IntPredicate, Module, Opcode, Ty, Val};
use crate::{ProgramError, Result};
use coprthr_abi::call::MAX_GROUP_ITEMS;
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::request::Source;
use coprthr_builtins::source_name;
use coprthr_ir::Query;

pub const BARRIER: &str = "__coprthr_barrier";

const INLINE: &str = "globaldce, function(sroa, simplifycfg), always-inline, globaldce";
/// For a kernel that is to be checked: every access of the source remains.
const INLINE_ONLY: &str =
    "globaldce, function(mem2reg), always-inline, globaldce, function(mem2reg)";
/// No pass here may duplicate a block along a divergent path, since the block could hold a barrier.
const SIMPLIFY: &str = "function(
    sroa, early-cse, simplifycfg, instcombine<no-verify-fixpoint>, lower-constant-intrinsics, simplifycfg,
    loop-mssa(loop-rotate, licm), loop(indvars, loop-deletion, loop-unroll-full),
    sroa, early-cse<memssa>, simplifycfg, gvn, instcombine<no-verify-fixpoint>, dse, loop-mssa(licm), adce, simplifycfg,
    lower-switch, fix-irreducible)";

pub struct Entry {
    pub info: KernelInfo,
    /// Takes the kernel's arguments, then the answers to `queries`.
    pub function: Val,
    pub queries: Vec<(Query, u8)>,
}

#[derive(Clone, Copy)]
pub enum Checks<'a> {
    Off,
    /// With the source, unless the program is being linked.
    On(Option<&'a Source>),
}

pub fn inline_and_simplify(
    module: &Module,
    kernels: Vec<(KernelInfo, Val)>,
    may_poll: bool,
    checks: Checks,
) -> Result<Vec<Entry>> {
    let has_barriers = llvm::functions(module).any(|function| function.name() == BARRIER);
    llvm::definitions(module).for_each(|function| make_inlinable(function, has_barriers));
    let asked: Vec<(Val, (Query, u8))> = llvm::functions(module)
        .filter_map(|function| Some((function, query_of(&function.name())?)))
        .collect();
    let names: Vec<String> = asked.iter().map(|(function, _)| function.name()).collect();
    let is_checked = matches!(checks, Checks::On(_));
    let entries: Vec<Entry> = (kernels.into_iter())
        .map(|(info, kernel)| entry(module, KernelInfo { is_checked, ..info }, kernel, &asked))
        .collect();
    if let Checks::On(source) = checks {
        llvm::run_passes(module, INLINE_ONLY, None);
        crate::check::instrument(module, &entries, source);
    }
    llvm::run_passes(module, INLINE, None);
    for function in llvm::functions(module) {
        if let Some(number) = names.iter().position(|name| *name == function.name()) {
            function.users().into_iter().try_for_each(|call| answer(call, number, &entries))?;
        }
    }
    if may_poll {
        crate::polling::mark_polling_loops(module);
    }
    llvm::run_passes(module, SIMPLIFY, None);
    Ok(entries)
}

/// The built-ins ask through functions called `__coprthr_<query>_<dimension>`.
fn query_of(name: &str) -> Option<(Query, u8)> {
    let (query, dim) = name.strip_prefix("__coprthr_")?.rsplit_once('_')?;
    Some((Query::from_name(query)?, dim.parse().ok()?))
}

fn make_inlinable(function: Val, has_barriers: bool) {
    function.make_internal();
    ["noinline", "optnone"].into_iter().for_each(|name| function.remove_attribute(None, name));
    function.add_attribute(None, "alwaysinline");
    // LLVM would take `restrict` to mean that other work-items cannot write there during a barrier.
    if has_barriers {
        (0..function.parameters().len())
            .for_each(|index| function.remove_attribute(Some(index), "noalias"));
    }
    for instruction in function.instructions() {
        match instruction.opcode() {
            Some(Opcode::LLVMCall) => instruction.remove_call_attribute("noinline"),
            Some(Opcode::LLVMSDiv | Opcode::LLVMUDiv | Opcode::LLVMSRem | Opcode::LLVMURem)
                if instruction.operand(1).as_int().is_none_or(|divisor| divisor == 0) =>
            {
                guard_division(instruction)
            }
            _ => {}
        }
    }
}

/// In OpenCL a bad division gives some value. LLVM would take it as proof that the divisor is not
/// zero, or poison whatever uses the result.
fn guard_division(division: Val) {
    let (builder, divisor) = (Builder::new(), division.operand(1));
    builder.insert_before(division);
    let is_zero = builder.compare(IntPredicate::LLVMIntEQ, divisor, divisor.ty().zero());
    let safe = builder.select(is_zero, divisor.ty().constant(1), divisor);
    let opcode = division.opcode().expect("it is an instruction");
    division.replace_with(builder.freeze(builder.binary(opcode, division.operand(0), safe)));
    division.erase();
}

fn entry(module: &Module, info: KernelInfo, kernel: Val, asked: &[(Val, (Query, u8))]) -> Entry {
    let own = kernel.parameters().into_iter().map(Val::ty);
    let types: Vec<Ty> =
        own.chain(asked.iter().map(|(function, _)| function.global_type().result())).collect();
    let ty = Ty::function(Ty::void(), &types, false);
    let function = llvm::add_function(module, &format!("entry.{}", info.name), ty);
    for index in (0..info.args.len()).filter(|&index| kernel.by_value_type(index).is_some()) {
        // With these LLVM drops the copy of a struct that the kernel only reads.
        function.add_attribute(Some(index), "noalias");
        function.add_attribute(Some(index), "readonly");
    }
    for (index, (_, (query, _))) in asked.iter().enumerate() {
        if matches!(query, Query::LocalId | Query::LocalSize | Query::EnqueuedSize) {
            function.bound_parameter(info.args.len() + index, MAX_GROUP_ITEMS as u64 + 1);
        }
    }
    let builder = Builder::new();
    builder.append_to(function.add_block());
    let arguments = &function.parameters()[..info.args.len()];
    builder.call(kernel.global_type(), kernel, arguments, kernel.call_convention());
    builder.ret(None);
    Entry { info, function, queries: asked.iter().map(|&(_, query)| query).collect() }
}

fn answer(call: Val, number: usize, entries: &[Entry]) -> Result<()> {
    let caller = call.block().function();
    let entry = entries.iter().find(|entry| entry.function == caller).ok_or_else(|| {
        call.locate(ProgramError::QueryOutsideKernel(source_name(&caller.name()).into()))
    })?;
    let (query, dim) = entry.queries[number];
    let is_fixed = query == Query::EnqueuedSize
        || query == Query::LocalSize && entry.info.needs_uniform_groups;
    call.replace_with(match entry.info.required_local_size {
        Some(sizes) if is_fixed => call.ty().constant(sizes[usize::from(dim)].into()),
        _ => caller.parameters()[entry.info.args.len() + number],
    });
    call.erase();
    Ok(())
}
