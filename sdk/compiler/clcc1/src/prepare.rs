//! Makes each kernel one simple function, with the work-item's ids as parameters.

use crate::helpers::{CallGraph, is_helper, is_pixel_access, set_helper};
use crate::llvm::{self, Builder, IntPredicate, Module, Opcode, Ty, TypeKind, Val};
use crate::loops::{Loop, loops};
use crate::signature::is_opencl_kernel;
use crate::{Error, ProgramError, Result, aliasing, assume, sub_groups};
use coprthr_abi::call::MAX_GROUP_ITEMS;
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::request::{Source, Tuning};
use coprthr_abi::version::Assumptions;
use coprthr_builtins::source_name;
use coprthr_ir::{Query, SubGroup};

pub const BARRIER: &str = "__coprthr_barrier";

/// Instructions of a kernel with everything inlined, above which some functions are called.
const GENERAL_BUDGET: usize = 8_000;
/// Likewise where the speed of the code matters more than that of the build.
const FAST_CODE_BUDGET: usize = 100_000;

const TIDY: &str = "globaldce, function(sroa, simplifycfg)";
pub const INLINE: &str = "always-inline, globaldce";
/// Makes a format one constant, so that inlining copies only the code for that one.
const FOLD_FORMATS: &str = "function(early-cse, instsimplify)";
/// Lets a helper use the arguments that are the same constant in all its calls.
const INTO_HELPERS: &str = "ipsccp";
/// For a kernel that is to be checked: every access of the source remains.
const INLINE_ONLY: &str =
    "globaldce, function(mem2reg), always-inline, globaldce, function(mem2reg)";
/// No pass here may duplicate a block along a divergent path, since the block could hold a barrier.
/// Eliminating partial redundancies would turn ids into phis, which cannot be recomputed after one.
const SIMPLIFY: &str = "function(
    sroa, early-cse, simplifycfg, instcombine<no-verify-fixpoint>, lower-constant-intrinsics, simplifycfg,
    loop-mssa(loop-rotate, licm), loop(indvars, loop-deletion, loop-unroll-full),
    sroa, early-cse<memssa>, simplifycfg, gvn<no-pre>, instcombine<no-verify-fixpoint>, dse, loop-mssa(licm), adce, simplifycfg,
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

/// What a program's language and device allow.
#[derive(Clone, Copy)]
pub enum Rules<'a> {
    /// Everything is inlined. With C's rules a kernel may poll memory.
    Plain {
        may_poll: bool,
    },
    /// For the only code that a kernel will have.
    Sole,
    General,
    Version(&'a Assumptions),
}

impl Entry {
    /// In a module that holds what [`make_entries`] made for this kernel.
    pub fn find(module: &Module, info: &KernelInfo) -> Result<Self> {
        let name = entry_name(info);
        let function = llvm::definitions(module).find(|function| function.name() == name);
        let function = function.ok_or(Error::BadRequest("the kernel's code is missing"))?;
        let asked = function.parameters().into_iter().skip(info.args.len());
        let queries = asked.filter_map(|parameter| query_of(&parameter.name())).collect();
        Ok(Self { info: info.clone(), function, queries })
    }
}

pub fn entry_name(info: &KernelInfo) -> String {
    format!("entry.{}", info.name)
}

/// Afterwards nothing else is public.
pub fn make_entries(
    module: &Module,
    kernels: Vec<(KernelInfo, Val)>,
    checks: Checks,
) -> Vec<Entry> {
    let has_barriers = llvm::functions(module)
        .map(Val::name)
        .any(|name| name == BARRIER || sub_groups::operation(&name) == Some(SubGroup::Barrier));
    llvm::definitions(module).for_each(|function| make_inlinable(function, has_barriers));
    let asked: Vec<(Val, (Query, u8))> = llvm::functions(module)
        .filter_map(|function| Some((function, query_of(&function.name())?)))
        .collect();
    let is_checked = matches!(checks, Checks::On(_));
    let entries: Vec<Entry> = (kernels.into_iter())
        .map(|(info, kernel)| entry(module, KernelInfo { is_checked, ..info }, kernel, &asked))
        .collect();
    if let Checks::On(source) = checks {
        llvm::run_passes(module, INLINE_ONLY, None);
        crate::check::instrument(module, &entries, source);
    }
    llvm::run_passes(module, TIDY, None);
    entries
}

pub fn inline_and_simplify(
    module: &Module,
    entries: &[Entry],
    rules: Rules,
    tuning: Tuning,
) -> Result<()> {
    let assumed = if let Rules::Version(assumed) = rules { Some(assumed) } else { None };
    if !matches!(rules, Rules::Plain { .. }) {
        let budget =
            if matches!(rules, Rules::General) { GENERAL_BUDGET } else { FAST_CODE_BUDGET };
        CallGraph::new(module, entries.iter().map(|entry| entry.function))
            .choose_helpers(if tuning.avoids_inlining { 0 } else { budget });
    }
    llvm::run_passes(module, INLINE, None);
    sub_groups::fix_sizes(module, entries)?;
    for entry in entries {
        assume::fix_images(module, entry, assumed.map_or(&[], |assumed| &assumed.fixed));
    }
    inline_pixel_accesses(module, rules);
    for function in llvm::functions(module) {
        if let Some(query) = query_of(&function.name()) {
            function.users().into_iter().try_for_each(|call| answer(call, query, entries))?;
        }
    }
    for entry in entries {
        match (assumed.and_then(|assumed| assumed.local_size), entry.info.required_local_size) {
            (Some(sizes), _) => assume::fix_local_size(entry, sizes, true),
            (None, Some(sizes)) => {
                assume::fix_local_size(entry, sizes, entry.info.needs_uniform_groups)
            }
            (None, None) => {}
        }
        drop_hints_around_barriers(entry.function);
        if !matches!(rules, Rules::Plain { .. }) {
            aliasing::separate_memory(entry, assumed.map_or(0, |assumed| assumed.distinct_buffers));
        }
    }
    if let Rules::Plain { may_poll: true } = rules {
        crate::polling::mark_polling_loops(module);
    }
    if llvm::definitions(module).any(is_helper) {
        llvm::run_passes(module, &[FOLD_FORMATS, INTO_HELPERS].join(","), None);
    }
    llvm::run_passes(module, SIMPLIFY, None);
    Ok(())
}

/// Each copy of a barrier is another region to compile, and values cross it through memory anyway.
/// So LLVM's own limits decide whether such a loop is unrolled, whatever a pragma for GPUs says.
fn drop_hints_around_barriers(function: Val) {
    let is_barrier = |call: &Val| call.callee_name().is_some_and(|name| name == BARRIER);
    let barriers = Vec::from_iter(function.instructions().into_iter().filter(is_barrier));
    for Loop { header, blocks } in if barriers.is_empty() { vec![] } else { loops(function) } {
        if barriers.iter().any(|barrier| blocks.contains(&barrier.block())) {
            let latches = blocks.iter().filter(|block| block.successors().contains(&header));
            latches.for_each(|latch| latch.terminator().remove_metadata("llvm.loop"));
        }
    }
}

fn inline_pixel_accesses(module: &Module, rules: Rules) {
    let stays = |function: &Val| matches!(rules, Rules::General) && function.users().len() > 1;
    let accesses = llvm::definitions(module).filter(|&function| is_pixel_access(function));
    let inlined = Vec::from_iter(accesses.filter(|function| !stays(function)));
    if !inlined.is_empty() {
        inlined.into_iter().for_each(|function| set_helper(function, false));
        llvm::run_passes(module, &[FOLD_FORMATS, INLINE].join(","), None);
    }
}

/// The built-ins ask through functions called `__coprthr_<query>_<dimension>`.
pub fn query_of(name: &str) -> Option<(Query, u8)> {
    let (query, dim) = name.strip_prefix("__coprthr_")?.rsplit_once('_')?;
    Some((Query::from_name(query)?, dim.parse().ok()?))
}

fn make_inlinable(function: Val, has_barriers: bool) {
    function.make_internal();
    // Later LLVMs reject a call with the convention of kernels, and a helper's calls remain.
    if is_opencl_kernel(function) {
        function.use_c_convention();
    }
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
            Some(Opcode::LLVMAlloca) => reveal_constant(instruction),
            Some(Opcode::LLVMSDiv | Opcode::LLVMUDiv | Opcode::LLVMSRem | Opcode::LLVMURem)
                if instruction.operand(1).as_int().is_none_or(|divisor| divisor == 0) =>
            {
                guard_division(instruction)
            }
            _ => {}
        }
    }
}

/// Code for GPUs makes an index `volatile` to save a register. If it is set once and its address goes
/// nowhere, nothing can tell that it is not.
fn reveal_constant(variable: Val) {
    if variable.allocated_type().kind() != TypeKind::LLVMIntegerTypeKind {
        return;
    }
    let is_marker =
        |user: &Val| user.callee_name().is_some_and(|name| name.starts_with("llvm.lifetime"));
    let users = Vec::from_iter(variable.users().into_iter().filter(|user| !is_marker(user)));
    let mut others = users.iter().filter(|user| !user.is_instruction(Opcode::LLVMLoad));
    if let (Some(store), None) = (others.next(), others.next())
        && store.is_instruction(Opcode::LLVMStore)
        && store.operand(0) != variable
    {
        users.into_iter().for_each(|access| _ = access.set_volatile(false));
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
    let function = llvm::add_function(module, &entry_name(&info), ty);
    for index in (0..info.args.len()).filter(|&index| kernel.by_value_type(index).is_some()) {
        // With these LLVM drops the copy of a struct that the kernel only reads.
        function.add_attribute(Some(index), "noalias");
        function.add_attribute(Some(index), "readonly");
    }
    for (index, (asking, (query, _))) in asked.iter().enumerate() {
        function.parameters()[info.args.len() + index].set_name(&asking.name());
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

/// A helper keeps its calls, which become hidden arguments.
fn answer(call: Val, query: (Query, u8), entries: &[Entry]) -> Result<()> {
    let caller = call.block().function();
    if is_helper(caller) {
        return Ok(());
    }
    let entry = entries.iter().find(|entry| entry.function == caller).ok_or_else(|| {
        call.locate(ProgramError::QueryOutsideKernel(source_name(&caller.name()).into()))
    })?;
    let number =
        entry.queries.iter().position(|&asked| asked == query).expect("it has every query");
    call.replace_with(caller.parameters()[entry.info.args.len() + number]);
    call.erase();
    Ok(())
}
