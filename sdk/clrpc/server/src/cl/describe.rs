//! What the drivers say about their devices. Which of it a program sees is the client's choice.

use super::Platform;
use coprthr_clrpc_protocol::v1::{self, Description, ImageFormat, Sizes};
use coprthr_opencl_client::Device;
use opencl_sys::*;
use std::ops::RangeInclusive;

/// OpenCL's own queries, NVIDIA's and AMD's, and those of C++ for OpenCL and float atomics.
const QUERIES: [RangeInclusive<u32>; 4] =
    [0x1000..=0x1076, 0x4000..=0x400A, 0x4038..=0x404A, 0x4230..=0x4233];

const MADE_OF_SIZES: [u32; 17] = [
    CL_DEVICE_MAX_WORK_GROUP_SIZE,
    CL_DEVICE_MAX_WORK_ITEM_SIZES,
    CL_DEVICE_IMAGE2D_MAX_WIDTH,
    CL_DEVICE_IMAGE2D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_WIDTH,
    CL_DEVICE_IMAGE3D_MAX_HEIGHT,
    CL_DEVICE_IMAGE3D_MAX_DEPTH,
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
    CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_PROFILING_TIMER_RESOLUTION,
    CL_DEVICE_PRINTF_BUFFER_SIZE,
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE,
    CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
    CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
    CL_DEVICE_GLOBAL_FREE_MEMORY_AMD,
    CL_DEVICE_SUB_GROUP_SIZES_INTEL,
];

const ADDRESSES: [u32; 2] = [CL_DEVICE_PLATFORM, CL_DEVICE_PARENT_DEVICE];

pub fn describe(platforms: &[Platform]) -> Description {
    let platforms = platforms.iter().map(|platform| v1::Platform {
        name: platform.id.text(CL_PLATFORM_NAME),
        vendor: platform.id.text(CL_PLATFORM_VENDOR),
        version: platform.id.text(CL_PLATFORM_VERSION),
        devices: platform.devices.iter().map(|&id| device(platform, id)).collect(),
    });
    Description { platforms: platforms.collect(), max_memory_bytes: 0 }
}

fn device(platform: &Platform, id: Device) -> v1::Device {
    let mut device = v1::Device { can_replay: true, ..v1::Device::default() };
    let names = QUERIES.into_iter().flatten().chain([CL_DEVICE_SUB_GROUP_SIZES_INTEL]);
    for name in names.filter(|name| !ADDRESSES.contains(name)) {
        if !MADE_OF_SIZES.contains(&name) {
            device.answers.extend(id.info(name).0.map(|bytes| (name, bytes)));
        } else if let Ok(sizes) = id.info(name).values() {
            let values = sizes.into_iter().map(|size: usize| size as u64).collect();
            device.sizes.insert(name, Sizes { values });
        }
    }
    if device.number(CL_DEVICE_IMAGE_SUPPORT).is_some_and(|flag| flag != 0) {
        let formats = platform.context_of(&[id]).and_then(|context| context.image_formats());
        let formats = formats.unwrap_or_default().into_iter();
        device.image_formats =
            formats.map(|[order, channel_type]| ImageFormat { order, channel_type }).collect();
    }
    device.spirv = id.takes_spirv().then(|| {
        let (instruction_sets, extensions, capabilities) = id.spirv_parts().unwrap_or_default();
        v1::Spirv { instruction_sets, extensions, capabilities }
    });
    device
}
