//! The parts of SPIR-V that `clcc1` reads, and which of them a device offers.

use spirv::Capability::{self, *};
use std::ffi::{CStr, CString};

/// What `CL_DEVICE_IL_VERSION` and the queries of `cl_khr_spirv_queries` answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Support {
    /// Major and minor.
    pub versions: Vec<(u32, u32)>,
    pub instruction_sets: Vec<CString>,
    pub extensions: Vec<CString>,
    pub capabilities: Vec<u32>,
}

const ALWAYS: &str = "";

/// What a device must offer in OpenCL C, and what it then has in SPIR-V.
const PARTS: &[(&str, &[&CStr], &[Capability])] = &[
    (ALWAYS, &[], &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, Vector16]),
    (ALWAYS, &[c"SPV_KHR_linkonce_odr", c"SPV_KHR_no_integer_wrap_decoration"], &[]),
    (ALWAYS, &[c"SPV_KHR_non_semantic_info"], &[]),
    (ALWAYS, &[c"SPV_KHR_expect_assume"], &[ExpectAssumeKHR]),
    (ALWAYS, &[c"SPV_EXT_arithmetic_fence"], &[ArithmeticFenceEXT]),
    (ALWAYS, &[c"SPV_EXT_optnone", c"SPV_INTEL_optnone"], &[OptNoneEXT]),
    (ALWAYS, &[c"SPV_INTEL_arbitrary_precision_integers"], &[ArbitraryPrecisionIntegersALTERA]),
    (ALWAYS, &[c"SPV_INTEL_cache_controls"], &[CacheControlsINTEL]),
    (ALWAYS, &[c"SPV_INTEL_fp_fast_math_mode"], &[FPFastMathModeINTEL]),
    (ALWAYS, &[c"SPV_INTEL_long_composites"], &[LongCompositesINTEL]),
    (ALWAYS, &[c"SPV_INTEL_memory_access_aliasing"], &[MemoryAccessAliasingINTEL]),
    (ALWAYS, &[c"SPV_INTEL_unstructured_loop_controls"], &[UnstructuredLoopControlsINTEL]),
    (ALWAYS, &[c"SPV_INTEL_usm_storage_classes"], &[USMStorageClassesALTERA]),
    ("cl_khr_fp16", &[], &[Float16]),
    ("cl_khr_fp64", &[], &[Float64]),
    ("cl_khr_int64_base_atomics", &[], &[Int64Atomics]),
    ("__opencl_c_generic_address_space", &[], &[GenericPointer]),
    (
        "__opencl_c_images",
        &[],
        &[ImageBasic, LiteralSampler, Image1D, Sampled1D, ImageBuffer, SampledBuffer],
    ),
    ("__opencl_c_read_write_images", &[], &[ImageReadWrite]),
    ("__opencl_c_work_group_collective_functions", &[], &[Groups]),
    ("__opencl_c_subgroups", &[], &[SubgroupDispatch]),
    ("cl_khr_subgroup_non_uniform_vote", &[], &[GroupNonUniform, GroupNonUniformVote]),
    ("cl_khr_subgroup_ballot", &[], &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_shuffle", &[], &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", &[], &[GroupNonUniformShuffleRelative]),
    ("cl_khr_subgroup_clustered_reduce", &[], &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_rotate", &[c"SPV_KHR_subgroup_rotate"], &[GroupNonUniformRotateKHR]),
    (
        "cl_khr_subgroup_non_uniform_arithmetic",
        &[c"SPV_KHR_uniform_group_instructions"],
        &[GroupNonUniformArithmetic, GroupUniformArithmeticKHR],
    ),
    (
        "cl_intel_subgroups",
        &[c"SPV_INTEL_subgroups"],
        &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL],
    ),
    ("cl_khr_extended_bit_ops", &[c"SPV_KHR_bit_instructions"], &[BitInstructions]),
    ("cl_khr_kernel_clock", &[c"SPV_KHR_shader_clock"], &[ShaderClockKHR]),
    (
        "cl_khr_integer_dot_product",
        &[c"SPV_KHR_integer_dot_product"],
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
    ),
    (
        "cl_ext_float_atomics",
        &[c"SPV_EXT_shader_atomic_float_add", c"SPV_EXT_shader_atomic_float16_add"],
        &[AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT],
    ),
    (
        "cl_ext_float_atomics",
        &[c"SPV_EXT_shader_atomic_float_min_max"],
        &[AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT],
    ),
];

/// These only inform debuggers and other vendors' hardware, so a module may declare them.
const IGNORED: &[Capability] = &[
    UniformDecoration,
    DebugInfoModuleINTEL,
    KernelAttributesINTEL,
    FPGAKernelAttributesINTEL,
    FPGALoopControlsALTERA,
    FPGAMemoryAttributesALTERA,
    RuntimeAlignedAttributeALTERA,
    RegisterLimitsINTEL,
    GlobalVariableHostAccessINTEL,
];

/// Whether a module that declares this capability is read.
pub fn is_supported(capability: Capability) -> bool {
    IGNORED.contains(&capability) || PARTS.iter().any(|(.., own)| own.contains(&capability))
}

impl Support {
    /// OpenCL's extensions that every device with [`Self::of_clcc1`] has.
    pub const OPENCL_EXTENSIONS: [&str; 5] = [
        "cl_khr_expect_assume",
        "cl_khr_il_program",
        "cl_khr_spirv_linkonce_odr",
        "cl_khr_spirv_no_integer_wrap_decoration",
        "cl_khr_spirv_queries",
    ];

    /// For a device that `offers` some of OpenCL C's extensions and features.
    pub fn of_clcc1(offers: impl Fn(&str) -> bool) -> Self {
        let parts = || PARTS.iter().filter(|(needed, ..)| *needed == ALWAYS || offers(needed));
        Self {
            versions: (0..=4).map(|minor| (1, minor)).collect(),
            instruction_sets: vec![c"OpenCL.std".into()],
            extensions: parts().flat_map(|(_, names, _)| *names).map(|&name| name.into()).collect(),
            capabilities: parts().flat_map(|(.., own)| *own).map(|&own| own as u32).collect(),
        }
    }
}
