//! What a remote device says about itself: its own driver's word, less what cannot cross a network.

use coprthr_clrpc_protocol::v1;
use coprthr_clrpc_protocol::{c_text, size};
use coprthr_runtime::{DeviceInfo, DeviceKind, ImageFormat, ImageLimits};
use opencl_sys::*;
use std::collections::BTreeMap;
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
    // The dot product's, NVIDIA's and AMD's.
    0x1073..=0x404A,
];

pub fn device_info(device: &v1::Device, max_memory_bytes: u64) -> DeviceInfo {
    let number = |query| device.number(query).unwrap_or(0);
    let is_carried = |name: &String| !UNCARRIED.contains(&name.as_str());
    let extensions = device.text(CL_DEVICE_EXTENSIONS);
    let extensions = extensions
        .split_whitespace()
        .filter(|name| EXTENSIONS.iter().any(|start| name.starts_with(start)));
    // A `cl_name_version` is four bytes of version and a name.
    let features = device.answers.get(&CL_DEVICE_OPENCL_C_FEATURES).map_or(&[][..], Vec::as_slice);
    let features =
        features.chunks_exact(size_of::<cl_name_version>()).map(|feature| c_text(&feature[4..]));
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
        local_memory_bytes: number(CL_DEVICE_LOCAL_MEM_SIZE),
        max_group_items: size(number(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        has_compiler: number(CL_DEVICE_COMPILER_AVAILABLE) != 0,
        images: image_limits(device),
        extensions: extensions.map(String::from).filter(is_carried).collect(),
        features: features.filter(is_carried).collect(),
        ..DeviceInfo::default()
    }
}

/// In this machine's `size_t`.
pub fn answers(device: &v1::Device) -> BTreeMap<u32, Vec<u8>> {
    let in_own_width = |sizes: &v1::Sizes| {
        sizes.values.iter().flat_map(|&value| size(value).to_ne_bytes()).collect()
    };
    let sizes = device.sizes.iter().map(|(&query, sizes)| (query, in_own_width(sizes)));
    let all = device.answers.clone().into_iter().chain(sizes);
    all.filter(|(query, _)| PASSED_ON.iter().any(|range| range.contains(query))).collect()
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
                (CL_DEVICE_SVM_CAPABILITIES, vec![1; 8]),
                (CL_DEVICE_HOST_UNIFIED_MEMORY, vec![1; 4]),
                (CL_DEVICE_EXECUTION_CAPABILITIES, vec![3; 8]),
                (CL_DEVICE_WARP_SIZE_NV, vec![32, 0, 0, 0]),
            ]
            .into(),
            sizes: [(CL_DEVICE_MAX_WORK_ITEM_SIZES, v1::Sizes { values: vec![1024, 1024, 64] })]
                .into(),
            image_formats: Vec::new(),
        };
        let info = device_info(&device, 4000);
        assert_eq!(info.extensions, ["cl_khr_fp64", "cl_nv_pragma_unroll"]);
        assert_eq!(info.memory_bytes, 4000);
        let sizes = [1024usize, 1024, 64].map(usize::to_ne_bytes).concat();
        let expected =
            [(CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes), (CL_DEVICE_WARP_SIZE_NV, vec![32, 0, 0, 0])];
        assert_eq!(answers(&device), expected.into());
    }
}
