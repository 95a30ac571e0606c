//! One run of `clcc1`: a [`Request`] on its standard input, a [`Response`] on its standard output.
//!
//! It runs in the client's working directory, and exits with 0 whenever it wrote a response, also
//! for a failed build. Any other status is a crash, explained on standard error.

use crate::binary::{ProgramBinary, Unlinked};
use crate::envelope::Format;
use crate::portable::Coprocessor;
use crate::target::Target;
use crate::version::{Assumptions, KernelSource, Mode};
use serde::{Deserialize, Serialize};

pub const REQUEST: Format = Format { name: "clcc1 request", magic: *b"CPRTHREQ", version: 1 };
pub const RESPONSE: Format = Format { name: "clcc1 response", magic: *b"CPRTHRSP", version: 1 };

/// If this is set, a fault in the compiler fails the build, where it would make kernels scalar.
pub const NO_FALLBACK_VARIABLE: &str = "COPRTHR_NO_FALLBACK";
/// Makes `clcc1` append the text of each stage to `<value>.<stage>`.
pub const DUMP_VARIABLE: &str = "COPRTHR_DUMP";

/// Makes `clcc1` verify its code after each stage; `0` keeps a debug build from that.
pub const VERIFY_VARIABLE: &str = "COPRTHR_VERIFY";
/// Unless it is `0`, makes `clcc1` write each stage's time to standard error, after [`TIME_PREFIX`].
pub const TIME_VARIABLE: &str = "COPRTHR_TIME_STAGES";
pub const TIME_PREFIX: &str = "clcc1: time: ";
/// Among [`BuildOptions::clang_flags`], makes remarks name source lines. The code stays the same.
pub const LINE_TABLES_FLAG: &str = "-gline-tables-only";

/// Gives unoptimised code with its [lines and variables](crate::debug).
pub const DEBUG_FLAG: &str = "-g";
pub const FLUSH_DENORMALS_FLAG: &str = "-cl-denorms-are-zero";
pub const UNOPTIMISED_FLAG: &str = "-cl-opt-disable";

/// The extensions of the language that `clcc1` implements, which the CPU device reports.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_byte_addressable_store",
    "cl_khr_3d_image_writes",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_depth_images",
    "cl_khr_srgb_image_writes",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_ext_float_atomics",
    "cl_ext_cxx_for_opencl",
    "cl_khr_subgroups",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_intel_required_subgroup_size",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_long",
    "cl_intel_subgroups_short",
];

/// Whether an extension needs what only the CPU's sub-groups have: lanes, or independent progress.
pub fn needs_cpu_sub_groups(extension: &str) -> bool {
    extension == "cl_khr_subgroups" || extension.starts_with("cl_intel_")
}

/// The optional features of OpenCL C 3.0 that `clcc1` implements.
pub const FEATURES: &[&str] = &[
    "__opencl_c_int64",
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_read_write_images",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
];

/// The extensions that OpenCL C 3.1 takes in.
pub const OPENCL_C_3_1: [&str; 6] = [
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub action: Action,
    pub options: BuildOptions,
    pub tuning: Tuning,
    /// At least one; they differ only in their SIMD level.
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// Source to an executable.
    Build(Source),
    /// Source to an object. `headers` can be included under their names.
    Compile { source: Source, headers: Vec<Source> },
    /// Objects and libraries to an executable.
    Link(Vec<Unlinked>),
    /// Objects and libraries to a library.
    Archive(Vec<Unlinked>),
    /// One of the others, for a co-processor: C takes the place of an executable, and the request's
    /// targets are ignored. `headers` are the device's, and can be included under their names.
    Translate { core: Coprocessor, headers: Vec<Source>, action: Box<Action> },
    /// A build or a link for one target, which gives [`ProgramBinary::Separate`] if the program
    /// allows it. Code is then generated at once only if that takes less time than asking again.
    Prepare(Box<Action>),
    /// The general version of each kernel, in order.
    Generate(Vec<KernelSource>),
    /// Some versions of one kernel, of which the cost model cannot tell the fastest.
    Specialise(Box<KernelSource>, Assumptions),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The file name in diagnostics.
    pub name: String,
    /// For a program's main source, this may be a SPIR-V module.
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildOptions {
    pub dialect: Dialect,
    /// Checked clang options, one word each: `-Dx=1`, `-Idir`, `-w`, `-cl-mad-enable` and the like.
    /// `-cl-std` is not among them; it sets `dialect`.
    pub clang_flags: Vec<String>,
    /// Adds the checks of [`crate::check`]. It has no effect for a co-processor.
    pub check: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    /// OpenCL C 1.2. A source written for this SDK (`__STDCL__` is defined, or it includes
    /// `stdcl.h` or `coprthr.h`) that is only valid as plain C is compiled as that.
    #[default]
    Detect,
    /// This version of OpenCL C and nothing else: 100, 110, 120, 200, 300 or 310.
    OpenCl(u16),
    PlainC,
    /// For the low-level API: OpenCL C 1.2 if the source is that, and otherwise plain C. Either way
    /// it may poll memory and call the host, and a kernel that may block and works as a group gets
    /// [`crate::call::GROUP_ARGUMENT`].
    Threads,
    /// This version of C++ for OpenCL: 100 or 202100.
    Cxx(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tuning {
    /// Work-items a step, a power of two up to 128; 1 turns widening off. `None` chooses.
    pub vector_width: Option<u32>,
    /// Makes every varying access a gather or scatter, for diagnosis.
    pub split_accesses: bool,
    /// Calls every function that can be called, for testing.
    pub avoids_inlining: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    /// `None` if the build failed; the log says why.
    pub binary: Option<ProgramBinary>,
    pub log: String,
    /// The files that the source included, as clang spelled them.
    pub included: Vec<String>,
}

impl Source {
    pub fn is_spirv(&self) -> bool {
        crate::spirv::is_module(&self.text)
    }
}

impl BuildOptions {
    pub fn mode(&self) -> Mode {
        let has = |wanted: &str| self.clang_flags.iter().any(|flag| flag == wanted);
        Mode { flushes_denormals: has(FLUSH_DENORMALS_FLAG), is_unoptimised: has(UNOPTIMISED_FLAG) }
    }
}

impl Action {
    /// The source, unless this only links, and then the headers that come with it.
    pub fn sources(&self) -> Vec<&Source> {
        match self {
            Self::Build(source) => vec![source],
            Self::Compile { source, headers } => [source].into_iter().chain(headers).collect(),
            Self::Link(_) | Self::Archive(_) | Self::Generate(_) | Self::Specialise(..) => vec![],
            Self::Prepare(action) => action.sources(),
            Self::Translate { headers, action, .. } => {
                action.sources().into_iter().chain(headers).collect()
            }
        }
    }
}

/// The directive that makes a compiler report the next line as `line` of `file`.
pub fn line_directive(line: usize, file: &str) -> String {
    format!(
        "#line {line} \"{}\"\n",
        file.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
    )
}
