//! Finds a module's kernels and describes their arguments.

use crate::llvm::{self, Layout, Module, Ty, TypeKind, Val};
use crate::{ProgramError, Result, local};
use coprthr_abi::kernel::{ArgInfo, ArgKind, ImageAccess, KernelInfo};

const MAX_ARGUMENT_BYTES: u32 = 1 << 20;
const SPIR_KERNEL_CONVENTION: u32 = 76;
/// What `__kernel` leaves in plain C.
const PLAIN_C_KERNEL_SECTION: &str = "coprthr.kernel";

pub fn is_opencl_kernel(function: Val) -> bool {
    function.call_convention() == SPIR_KERNEL_CONVENTION
}

/// clang records the OpenCL C version in all that it compiles as such.
pub fn is_plain_c(module: &Module) -> bool {
    !module.has_metadata("opencl.ocl.version")
}

/// Whether the source called it `inline`, as far as its attributes tell.
pub fn is_inline(function: Val) -> bool {
    ["inlinehint", "alwaysinline"].into_iter().any(|name| function.has_attribute(None, name))
}

/// Which functions are kernels.
#[derive(Clone, Copy, PartialEq)]
pub enum EntryPoints {
    Marked,
    /// Also those that can serve nothing else: public, without a result, and never called.
    AlsoUnmarked,
    /// The rule of plain C and of the low-level API.
    AllPublic,
}

pub fn find_kernels(module: &Module, entry_points: EntryPoints) -> Result<Vec<(KernelInfo, Val)>> {
    if llvm::variables(module).any(|variable| variable.name() == "llvm.global_ctors") {
        return Err(ProgramError::Restricted(
            "a program-scope object needs code to construct or destroy it; make its constructor constexpr",
        )
        .into());
    }
    let local_parameters = local::resolve_local_marks(module);
    let is_unmarked = |function: &Val| {
        entry_points == EntryPoints::AlsoUnmarked
            && function.global_type().result() == Ty::void()
            && function.users().is_empty()
            && !function.name().starts_with("_Z")
            && !function.has_attribute(Some(0), "sret")
    };
    let is_kernel = |function: &Val| {
        let is_public = function.is_external()
            && (!is_inline(*function) || function.has_section(PLAIN_C_KERNEL_SECTION));
        is_opencl_kernel(*function)
            || (is_public && (entry_points == EntryPoints::AllPublic || is_unmarked(function)))
    };
    let kernels = llvm::definitions(module).filter(is_kernel);
    kernels
        .map(|function| Ok((describe(function, Layout::of(module), &local_parameters)?, function)))
        .collect()
}

fn describe(function: Val, layout: Layout, local_parameters: &[Val]) -> Result<KernelInfo> {
    let mut info = KernelInfo { name: function.name(), ..Default::default() };
    let mut end = 0u32;
    for (index, parameter) in function.parameters().into_iter().enumerate() {
        let mut arg = if is_opencl_kernel(function) {
            opencl_argument(function, index)
        } else {
            c_argument(function, index, local_parameters)
        };
        let by_value = function.by_value_type(index);
        let ty = if arg.kind == ArgKind::Value {
            by_value.unwrap_or(parameter.ty())
        } else {
            Ty::pointer()
        };
        let align = by_value.and(function.parameter_alignment(index)).unwrap_or(layout.align(ty));
        arg.offset = end.next_multiple_of(align);
        let bytes =
            u32::try_from(layout.size(ty)).ok().filter(|&bytes| bytes <= MAX_ARGUMENT_BYTES);
        arg.bytes = bytes.ok_or_else(|| ProgramError::ArgumentTooLarge {
            argument: arg.name.clone(),
            kernel: info.name.clone(),
        })?;
        end = arg.offset + arg.bytes;
        info.args.push(arg);
    }
    info.args_bytes = end;
    info.needs_uniform_groups =
        function.string_attribute("uniform-work-group-size").as_deref() == Some("true");
    let sizes = |name| {
        function
            .metadata(name)
            .map(|sizes| [0, 1, 2].map(|dim| sizes[dim].as_int().unwrap_or(1) as u32))
    };
    info.required_local_size = sizes("reqd_work_group_size");
    let sized = ["reqd_work_group_size", "work_group_size_hint"]
        .map(|name| sizes(name).map(|[x, y, z]| format!("{name}({x},{y},{z})")));
    let hinted = function
        .metadata("vec_type_hint")
        .map(|hint| format!("vec_type_hint({})", type_name(hint[0].ty(), hint[1].is_null())));
    info.attributes = sized.into_iter().chain([hinted]).flatten().collect::<Vec<_>>().join(" ");
    Ok(info)
}

fn opencl_argument(function: Val, index: usize) -> ArgInfo {
    let entry =
        |list: &str| function.metadata(&format!("kernel_arg_{list}")).map(|entries| entries[index]);
    let text = |list: &str| entry(list).map(Val::metadata_text).unwrap_or_default();
    let kind = match (text("access_qual").as_str(), entry("addr_space").and_then(Val::as_int)) {
        ("read_only", _) => ArgKind::Image(ImageAccess::ReadOnly),
        ("write_only", _) => ArgKind::Image(ImageAccess::WriteOnly),
        ("read_write", _) => ArgKind::Image(ImageAccess::ReadWrite),
        _ if text("base_type") == "sampler_t" => ArgKind::Sampler,
        (_, Some(1)) => ArgKind::Global,
        (_, Some(2)) => ArgKind::Constant,
        (_, Some(3)) => ArgKind::Local,
        _ => ArgKind::Value,
    };
    let qualifiers = text("type_qual");
    let [is_const, is_restrict, is_volatile] =
        ["const", "restrict", "volatile"].map(|word| qualifiers.contains(word));
    let (name, type_name) = (text("name"), text("type"));
    ArgInfo { name, type_name, kind, is_const, is_restrict, is_volatile, ..Default::default() }
}

/// C leaves no record of the source's types, so the names are those of the machine types.
fn c_argument(function: Val, index: usize, local_parameters: &[Val]) -> ArgInfo {
    let parameter = function.parameters()[index];
    let ty = function.by_value_type(index).unwrap_or(parameter.ty());
    let is_local = || {
        local_parameters.contains(&parameter) || ty.address_space() == local::LOCAL_ADDRESS_SPACE
    };
    let kind = match ty.is_pointer() {
        false => ArgKind::Value,
        true if is_local() => ArgKind::Local,
        true => ArgKind::Global,
    };
    ArgInfo { name: parameter.name(), type_name: type_name(ty, false), kind, ..Default::default() }
}

fn type_name(ty: Ty, unsigned: bool) -> String {
    let scalar = match ty.scalar().kind() {
        TypeKind::LLVMHalfTypeKind => "half",
        TypeKind::LLVMFloatTypeKind => "float",
        TypeKind::LLVMDoubleTypeKind => "double",
        TypeKind::LLVMPointerTypeKind => "void*",
        TypeKind::LLVMIntegerTypeKind => {
            let name = ["uchar", "ushort", "uint", "ulong"]
                [(ty.scalar().int_bits().div_ceil(8).ilog2() as usize).min(3)];
            if unsigned { name } else { &name[1..] }
        }
        _ => "struct",
    };
    if ty.is_vector() { format!("{scalar}{}", ty.width()) } else { scalar.into() }
}
