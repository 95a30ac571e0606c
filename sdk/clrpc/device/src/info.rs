//! What a remote device says about itself: its own driver's word, less what cannot cross a network.

use crate::{spirv, version};
use coprthr_clrpc_protocol::v1;
use coprthr_clrpc_protocol::{c_text, size};
use coprthr_opencl_driver::Answer;
use coprthr_runtime::{DeviceInfo, DeviceKind, ImageFormat, ImageLimits};
use opencl_sys::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// The starts of the names of extensions that add only to the kernel language, to the compiler's
/// options, or to the queries below. Others have calls or objects that the protocol lacks.
const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp",
    "cl_khr_global_int32_",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_local_int32_",
    "cl_khr_srgb_image_writes",
    "cl_khr_subgroup",
    "cl_khr_work_group_uniform_arithmetic",
    "cl_amd_device_attribute_query",
    "cl_amd_fp64",
    "cl_amd_media_ops",
    "cl_amd_popcnt",
    "cl_amd_printf",
    "cl_amd_vec3",
    "cl_ext_cxx_for_opencl",
    "cl_ext_float_atomics",
    "cl_intel_subgroups",
    "cl_nv_compiler_options",
    "cl_nv_device_attribute_query",
    "cl_nv_pragma_unroll",
];
const UNCARRIED: &[&str] =
    &["cl_khr_subgroup_named_barrier", "__opencl_c_device_enqueue", "__opencl_c_pipes"];

/// The queries whose answers are passed on. The others follow from [`DeviceInfo`].
const PASSED_ON: &[RangeInclusive<u32>] = &[
    CL_DEVICE_VENDOR_ID..=CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
    CL_DEVICE_MAX_PARAMETER_SIZE..=CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE..=CL_DEVICE_ENDIAN_LITTLE,
    CL_DEVICE_NAME..=CL_DEVICE_PROFILE,
    CL_DEVICE_DOUBLE_FP_CONFIG..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_LINKER_AVAILABLE,
    CL_DEVICE_PRINTF_BUFFER_SIZE..=CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,
    CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE..=CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
    CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT,
    CL_DEVICE_MAX_NUM_SUB_GROUPS..=CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS,
    CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES..=CL_DEVICE_NODE_MASK_KHR,
    // The dot product's, the clock's, NVIDIA's and AMD's.
    0x1073..=0x404A,
    // Those of C++ for OpenCL and of float atomics.
    0x4230..=0x4233,
];

/// The queries that the client answers whatever the driver knows: its own handles, and those of
/// `cl_khr_extended_versioning`, which it adds to every device, and of command buffers.
const ALWAYS_ANSWERED: &[u32] = &[
    CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR,
    CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR,
    CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR,
    CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR,
    CL_DEVICE_PLATFORM,
    CL_DEVICE_PARENT_DEVICE,
    CL_DEVICE_EXTENSIONS_WITH_VERSION,
    CL_DEVICE_ILS_WITH_VERSION,
    CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION,
];

pub struct Answers {
    /// In this machine's `size_t`.
    passed_on: BTreeMap<u32, Vec<u8>>,
    /// Every query that the driver knows.
    known: BTreeSet<u32>,
    extension_versions: BTreeMap<String, u32>,
}

pub fn device_info(device: &v1::Device, max_memory_bytes: u64) -> DeviceInfo {
    let number = |query| device.number(query).unwrap_or(0);
    let is_carried = |name: &String| !UNCARRIED.contains(&name.as_str());
    let extensions = device.text(CL_DEVICE_EXTENSIONS);
    let extensions = extensions.split_whitespace().filter(|name| {
        EXTENSIONS.iter().any(|start| name.starts_with(start)) || spirv::is_carried(device, name)
    });
    let features = named_versions(device, CL_DEVICE_OPENCL_C_FEATURES).map(|(name, _)| name);
    DeviceInfo {
        kind: match number(CL_DEVICE_TYPE) {
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            _ => DeviceKind::Accelerator,
        },
        name: device.text(CL_DEVICE_NAME),
        vendor: device.text(CL_DEVICE_VENDOR),
        compute_units: size(number(CL_DEVICE_MAX_COMPUTE_UNITS)),
        memory_bytes: number(CL_DEVICE_GLOBAL_MEM_SIZE).min(max_memory_bytes),
        max_buffer_bytes: number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)
            .min(max_memory_bytes)
            .min(isize::MAX as u64),
        base_alignment: device.number(CL_DEVICE_MEM_BASE_ADDR_ALIGN).map(|bits| size(bits / 8)),
        local_memory_bytes: number(CL_DEVICE_LOCAL_MEM_SIZE),
        max_group_items: size(number(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        has_compiler: number(CL_DEVICE_COMPILER_AVAILABLE) != 0,
        can_replay: device.can_replay,
        images: image_limits(device),
        extensions: extensions.map(String::from).filter(is_carried).collect(),
        features: features.filter(is_carried).collect(),
        spirv: spirv::support(device).map(Into::into),
        ..DeviceInfo::default()
    }
}

impl Answers {
    pub fn of(device: &v1::Device) -> Self {
        let in_own_width = |sizes: &v1::Sizes| {
            sizes.values.iter().flat_map(|&value| size(value).to_ne_bytes()).collect()
        };
        let sizes = device.sizes.iter().map(|(&query, sizes)| (query, in_own_width(sizes)));
        let mut answers: BTreeMap<_, _> = device.answers.clone().into_iter().chain(sizes).collect();
        let known = answers.keys().chain(ALWAYS_ANSWERED).copied().chain(spirv::QUERIES).collect();
        answers.retain(|query, _| PASSED_ON.iter().any(|range| range.contains(query)));
        answers.extend(version::answers(device));
        let extension_versions =
            named_versions(device, CL_DEVICE_EXTENSIONS_WITH_VERSION).collect();
        Self { passed_on: answers, known, extension_versions }
    }

    pub fn get(&self, query: u32) -> Answer<'_> {
        match self.passed_on.get(&query) {
            Some(bytes) => Answer::Verbatim(bytes),
            None if self.known.contains(&query) => Answer::Derived,
            None => Answer::Unknown,
        }
    }

    pub fn version_of(&self, extension: &str) -> Option<u32> {
        self.extension_versions.get(extension).copied()
    }
}

/// A `cl_name_version` is four bytes of version and a name.
fn named_versions(device: &v1::Device, query: u32) -> impl Iterator<Item = (String, u32)> {
    let list = device.answers.get(&query).map_or(&[][..], Vec::as_slice);
    let entries =
        list.chunks_exact(size_of::<cl_name_version>()).flat_map(<[u8]>::split_first_chunk);
    entries.map(|(version, name)| (c_text(name), u32::from_le_bytes(*version)))
}

fn image_limits(device: &v1::Device) -> Option<ImageLimits> {
    let least = |queries: &[u32]| {
        queries.iter().map(|&query| size(device.number(query).unwrap_or(0))).min().unwrap_or(0)
    };
    let format = |format: &v1::ImageFormat| ImageFormat {
        order: format.order,
        channel_type: format.channel_type,
    };
    (!device.image_formats.is_empty()).then(|| ImageLimits {
        formats: device.image_formats.iter().map(format).collect(),
        max_2d_extent: least(&[CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT]),
        max_3d_extent: least(&[
            CL_DEVICE_IMAGE3D_MAX_WIDTH,
            CL_DEVICE_IMAGE3D_MAX_HEIGHT,
            CL_DEVICE_IMAGE3D_MAX_DEPTH,
        ]),
        max_layers: least(&[CL_DEVICE_IMAGE_MAX_ARRAY_SIZE]),
        max_buffer_pixels: least(&[CL_DEVICE_IMAGE_MAX_BUFFER_SIZE]),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_needs_the_hosts_memory_or_other_calls_is_not_offered() {
        let extensions = b"cl_khr_fp64 cl_khr_gl_sharing  cl_nv_pragma_unroll cl_khr_il_program\0";
        let device = v1::Device {
            answers: [
                (CL_DEVICE_EXTENSIONS, extensions.to_vec()),
                (CL_DEVICE_GLOBAL_MEM_SIZE, 5000u64.to_le_bytes().to_vec()),
                (CL_DEVICE_MEM_BASE_ADDR_ALIGN, 4096u32.to_le_bytes().to_vec()),
                (CL_DEVICE_SVM_CAPABILITIES, vec![1; 8]),
                (CL_DEVICE_HOST_UNIFIED_MEMORY, vec![1; 4]),
                (CL_DEVICE_EXECUTION_CAPABILITIES, vec![3; 8]),
                (CL_DEVICE_WARP_SIZE_NV, vec![32, 0, 0, 0]),
            ]
            .into(),
            sizes: [(CL_DEVICE_MAX_WORK_ITEM_SIZES, v1::Sizes { values: vec![1024, 1024, 64] })]
                .into(),
            ..Default::default()
        };
        let info = device_info(&device, 4000);
        assert_eq!(info.extensions, ["cl_khr_fp64", "cl_nv_pragma_unroll"]);
        assert!(!info.can_replay, "a server that does not say so is sent no recording");
        assert_eq!((info.memory_bytes, info.base_alignment), (4000, Some(512)));
        let sizes = [1024usize, 1024, 64].map(usize::to_ne_bytes).concat();
        let answers = Answers::of(&device);
        assert_eq!(answers.get(CL_DEVICE_MAX_WORK_ITEM_SIZES), Answer::Verbatim(&sizes));
        assert_eq!(answers.get(CL_DEVICE_WARP_SIZE_NV), Answer::Verbatim(&[32, 0, 0, 0]));
        for query in [
            CL_DEVICE_SVM_CAPABILITIES,
            CL_DEVICE_HOST_UNIFIED_MEMORY,
            CL_DEVICE_EXECUTION_CAPABILITIES,
        ] {
            assert_eq!(answers.get(query), Answer::Derived);
        }
        assert_eq!(answers.get(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT), Answer::Unknown);
    }
}
