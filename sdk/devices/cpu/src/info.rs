//! What the CPU device says of itself.

use crate::{machine, memory};
use coprthr_abi::call::MAX_GROUP_ITEMS;
use coprthr_abi::request::FEATURES;
use coprthr_abi::target::{Arch, Simd, Target};
use coprthr_runtime::{DeviceInfo, DeviceKind, ImageFormat, ImageLimits, processor_count};
use coprthr_support::{clmesg, config};

const MAX_THREADS: usize = 1024;

pub fn describe() -> DeviceInfo {
    let (target, processor) = (Target::host(), machine::processor());
    let memory_bytes = memory::usable_bytes() as u64;

    let mut language = DeviceInfo::for_clcc1(|_| true);
    let own = ["cl_khr_image2d_from_buffer", "cl_khr_suggested_local_work_size"];
    language.extensions.extend(own.map(String::from));

    DeviceInfo {
        kind: DeviceKind::Cpu,
        name: processor.name,
        vendor: processor.vendor,
        vendor_id: processor.vendor_id,
        compute_units: threads(),
        clock_mhz: machine::clock_mhz().unwrap_or(0),
        address_bits: usize::BITS,
        vector_bytes: target.simd.lanes() * 4,
        max_groups_at_once: crate::launch::MAX_THREADS_AT_ONCE,
        has_fma: !matches!(target.simd, Simd::Sse2 | Simd::Neon) || target.arch == Arch::Aarch64,
        has_fast_dot_products: matches!(target.arch, Arch::X86_64 | Arch::I686)
            || target.host_has_byte_dots(),
        // 32-bit NEON always flushes them to zero.
        has_denormals: target.arch != Arch::Armv7,
        memory_bytes,
        max_buffer_bytes: (memory_bytes / 2) & !0xf_ffff,

        cache_bytes: machine::cache_bytes().unwrap_or(0),
        cache_line_bytes: 64,
        local_memory_bytes: 1 << 20,
        max_group_items: MAX_GROUP_ITEMS,
        shares_host_memory: true,
        can_replay: true,
        can_partition: threads() > 1,
        has_compiler: coprthr_compiler_client::compiler_path().is_file(),
        images: FEATURES.contains(&"__opencl_c_images").then(image_limits),
        ..language
    }
}

fn threads() -> usize {
    let processors = processor_count();
    let configured = match config::THREADS {
        0 => processors,
        threads => threads as usize,
    };
    let cap = std::env::var("COPRTHR_MAX_NUM_ENGINES")
        .ok()
        .filter(|text| !text.is_empty())
        .and_then(|text| {
            let cap = text.trim().parse().ok().filter(|&cap: &usize| cap > 0);
            if cap.is_none() {
                clmesg!(Warning, "ignoring COPRTHR_MAX_NUM_ENGINES={text:?}; set it to 1 or more");
            }
            cap
        });
    configured.min(cap.unwrap_or(MAX_THREADS))
}

/// The formats that the image built-ins read and write, in OpenCL's numbers.
fn image_limits() -> ImageLimits {
    const R: u32 = 0x10b0;
    const RG: u32 = 0x10b2;
    const RGBA: u32 = 0x10b5;
    const BGRA: u32 = 0x10b6;
    const INTENSITY: u32 = 0x10b8;
    const LUMINANCE: u32 = 0x10b9;
    const DEPTH: u32 = 0x10bd;
    const SRGBA: u32 = 0x10c1;
    const SBGRA: u32 = 0x10c2;
    const UNORM_INT8: u32 = 0x10d2;
    const UNORM_INT16: u32 = 0x10d3;
    const HALF: u32 = 0x10dd;
    const FLOAT: u32 = 0x10de;
    const NORMALISED: std::ops::RangeInclusive<u32> = 0x10d0..=0x10d3;
    const INTEGER_AND_FLOAT: std::ops::RangeInclusive<u32> = 0x10d7..=FLOAT;

    let families: [(&[u32], Vec<u32>); 4] = [
        (&[R, RG, RGBA], NORMALISED.chain(INTEGER_AND_FLOAT).collect()),
        (&[INTENSITY, LUMINANCE], NORMALISED.chain([HALF, FLOAT]).collect()),
        (&[BGRA, SRGBA, SBGRA], vec![UNORM_INT8]),
        (&[DEPTH], vec![UNORM_INT16, FLOAT]),
    ];
    let formats = families.iter().flat_map(|(orders, types)| {
        orders.iter().flat_map(|&order| {
            types.iter().map(move |&channel_type| ImageFormat { order, channel_type })
        })
    });
    ImageLimits {
        formats: formats.collect(),
        max_2d_extent: 16384,
        max_3d_extent: 2048,
        max_layers: 2048,
        max_buffer_pixels: 1 << 27,
    }
}
