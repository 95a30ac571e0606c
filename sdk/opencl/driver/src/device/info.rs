//! `clGetDeviceInfo`. Optional capabilities follow from the device's extensions and features.

use super::{ClDevice, extensions};
use crate::Answer;
use crate::ffi::*;
use crate::platform::{numeric_version, profile};
use coprthr_abi::call::BLOCK_ALIGN;
use coprthr_runtime::{DeviceInfo, ImageLimits, Tools};
use coprthr_support::config::VERSION;

pub const QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

queries!(
    fn clGetDeviceInfo(device: Handle<ClDevice>, name: cl_device_info) -> ClResult<Info> {
        let device = device.get()?;
        let info = device.info();
        match device.foreign.as_ref().map(|foreign| foreign.answer(name)) {
            Some(Answer::Verbatim(bytes)) => return Ok(list(bytes)),
            Some(Answer::Unknown) => return Err(unknown_query(name)),
            Some(Answer::Derived) | None => {}
        }
        identity(device, name)
            .or_else(|| partitioning(device, name))
            .or_else(|| execution(device, name))
            .or_else(|| language(device, name))
            .or_else(|| extensions::query(device, name))
            .or_else(|| arithmetic(info, name))
            .or_else(|| memory(info, name))
            .or_else(|| images(info, name))
            .or_else(|| crate::spirv::device_info(info, name))
            .or_else(|| absent(name))
            .ok_or_else(|| unknown_query(name))
    }
);

fn identity(device: &ClDevice, name: cl_device_info) -> Option<Info> {
    let info = device.info();
    Some(match name {
        CL_DEVICE_TYPE => value::<cl_device_type>(device.device_type()),
        CL_DEVICE_NAME => text(&info.name),
        CL_DEVICE_VENDOR => text(&info.vendor),
        CL_DEVICE_VENDOR_ID => value::<cl_uint>(info.vendor_id),
        CL_DEVICE_PLATFORM => value(device.platform.handle()),
        CL_DEVICE_PROFILE => profile(device.core.tools() == Tools::Compiler),
        CL_DEVICE_VERSION => text(device.platform.version_text(device.version())),
        CL_DEVICE_NUMERIC_VERSION => numeric_version(device.version()),
        // Programs that store binaries key them on this, and must keep the checked ones apart.
        CL_DRIVER_VERSION if coprthr_support::check::is_on() => text(format!("{VERSION}+check")),
        CL_DRIVER_VERSION => text(VERSION),
        // The form that the query requires, and a date that claims nothing.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => text("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => flag(true),
        CL_DEVICE_COMPILER_AVAILABLE => flag(device.core.tools() == Tools::Compiler),
        CL_DEVICE_LINKER_AVAILABLE => flag(device.core.tools() >= Tools::Linker),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => value::<cl_uint>(info.clock_mhz),
        CL_DEVICE_ADDRESS_BITS => value::<cl_uint>(info.address_bits),
        _ => return None,
    })
}

fn partitioning(device: &Object<ClDevice>, name: cl_device_info) -> Option<Info> {
    let (info, origin) = (device.info(), device.origin.as_ref());
    Some(match name {
        CL_DEVICE_REFERENCE_COUNT => value::<cl_uint>(device.reference_count()),
        CL_DEVICE_PARENT_DEVICE => {
            value(origin.map(|(parent, _)| parent.handle()).unwrap_or_default())
        }
        CL_DEVICE_PARTITION_TYPE => {
            list::<cl_device_partition_property>(origin.map_or(&[0], |(_, properties)| properties))
        }
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            value::<cl_uint>(only_if(info.can_partition, info.compute_units as cl_uint))
        }
        CL_DEVICE_PARTITION_PROPERTIES if info.can_partition => {
            list(&[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS])
        }
        CL_DEVICE_PARTITION_PROPERTIES => value::<cl_device_partition_property>(0),
        _ => return None,
    })
}

fn execution(device: &ClDevice, name: cl_device_info) -> Option<Info> {
    let info = device.info();
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => value::<cl_uint>(info.compute_units as cl_uint),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => value::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => list::<usize>(&[info.max_group_items; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => value::<usize>(info.max_group_items),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            value::<usize>((info.vector_bytes as usize / 4).max(1))
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => flag(true),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if info.offers("cl_intel_required_subgroup_size") => {
            list::<usize>(&coprthr_abi::sub_group::SIZES.map(|size| size as usize))
        }
        // A kernel that is built to be scalar has one for each work-item.
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => flag(info.offers("cl_khr_subgroups")),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            value::<cl_uint>(only_if(device.has_sub_groups(), info.max_group_items as cl_uint))
        }
        CL_DEVICE_MAX_PARAMETER_SIZE => value::<usize>(2048),
        CL_DEVICE_PRINTF_BUFFER_SIZE => value::<usize>(1 << 20),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => value::<usize>(1),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => {
            value::<cl_command_queue_properties>(QUEUE_PROPERTIES)
        }
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => flag(true),
        CL_DEVICE_EXECUTION_CAPABILITIES => value::<cl_device_exec_capabilities>(
            CL_EXEC_KERNEL | only_if(info.shares_host_memory, CL_EXEC_NATIVE_KERNEL),
        ),
        _ => return None,
    })
}

fn language(device: &ClDevice, name: cl_device_info) -> Option<Info> {
    let info = device.info();
    let with = |feature, bits| only_if::<cl_device_atomic_capabilities>(info.offers(feature), bits);
    let atomics = || {
        CL_DEVICE_ATOMIC_ORDER_RELAXED
            | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
            | with("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
            | with("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
            | with("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE)
            | with("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
    };
    Some(match name {
        CL_DEVICE_OPENCL_C_FEATURES => {
            let named = |name: &String| named_version(name, make_version(3, 0, 0));
            list(&Vec::from_iter(info.features.iter().map(named)))
        }
        // The newest version that is supported with all that it requires; 3.x is in the next list.
        CL_DEVICE_OPENCL_C_VERSION => text("OpenCL C 1.2 "),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => value::<cl_version>(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let versions = [(1, 0), (1, 1), (1, 2), (3, 0), (3, 1)].into_iter();
            let named = |(major, minor)| named_version("OpenCL C", make_version(major, minor, 0));
            list(&Vec::from_iter(versions.filter(|&known| known <= device.version()).map(named)))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => value(atomics()),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => value(atomics() | CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            flag(info.offers("__opencl_c_generic_address_space"))
        }
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            flag(info.offers("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            value::<usize>(only_if(
                info.offers("__opencl_c_program_scope_global_variables"),
                1 << 20,
            ))
        }
        _ => return None,
    })
}

fn arithmetic(info: &DeviceInfo, name: cl_device_info) -> Option<Info> {
    let (has_half, has_double) = (info.offers("cl_khr_fp16"), info.offers("cl_khr_fp64"));
    let (has_type, bytes) = match name {
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR | CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR => (true, 1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT => (true, 2),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT => (true, 4),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG => (true, 8),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => (has_half, 2),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => (true, 4),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE | CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => {
            (has_double, 8)
        }
        _ => {
            let basic = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
            return Some(value::<cl_device_fp_config>(match name {
                CL_DEVICE_HALF_FP_CONFIG => only_if(has_half, basic | CL_FP_DENORM),
                CL_DEVICE_DOUBLE_FP_CONFIG => {
                    let directed = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
                    only_if(has_double, basic | directed | CL_FP_DENORM | CL_FP_FMA)
                }
                CL_DEVICE_SINGLE_FP_CONFIG => {
                    let exact = CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
                    basic | only_if(info.has_fma, CL_FP_FMA) | only_if(info.has_denormals, exact)
                }
                _ => return None,
            }));
        }
    };
    // Scalar code is preferred, since the compiler makes vectors out of work-items.
    let is_preferred = matches!(
        name,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
            ..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
    );
    let width = if is_preferred { 1 } else { (info.vector_bytes / bytes).clamp(1, 16) };
    Some(value::<cl_uint>(only_if(has_type, width)))
}

fn memory(info: &DeviceInfo, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_GLOBAL_MEM_SIZE => value::<cl_ulong>(info.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => value::<cl_ulong>(info.max_buffer_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => {
            value::<cl_device_mem_cache_type>(only_if(info.cache_bytes > 0, CL_READ_WRITE_CACHE))
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => value::<cl_ulong>(info.cache_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => value::<cl_uint>(info.cache_line_bytes),
        CL_DEVICE_LOCAL_MEM_TYPE => value::<cl_device_local_mem_type>(if info.shares_host_memory {
            CL_GLOBAL
        } else {
            CL_LOCAL
        }),
        CL_DEVICE_LOCAL_MEM_SIZE => value::<cl_ulong>(info.local_memory_bytes),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => value::<cl_ulong>(info.max_buffer_bytes.min(4 << 20)),
        CL_DEVICE_MAX_CONSTANT_ARGS => value::<cl_uint>(64),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => value::<cl_uint>(BLOCK_ALIGN as cl_uint * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => value::<cl_uint>(BLOCK_ALIGN as cl_uint),
        CL_DEVICE_HOST_UNIFIED_MEMORY => flag(info.shares_host_memory),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => value::<cl_uint>(info.cache_line_bytes),
        CL_DEVICE_SVM_CAPABILITIES => value(crate::memory::svm::capabilities(info)),
        _ => return None,
    })
}

fn images(info: &DeviceInfo, name: cl_device_info) -> Option<Info> {
    let none = ImageLimits::default();
    let (limits, has_images) = (info.images.as_ref().unwrap_or(&none), info.images.is_some());
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => flag(has_images),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => {
            value::<usize>(limits.max_2d_extent)
        }
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => value::<usize>(limits.max_3d_extent),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => value::<usize>(limits.max_layers),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => value::<usize>(limits.max_buffer_pixels),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS => {
            value::<cl_uint>(only_if(has_images, 128))
        }
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            value::<cl_uint>(only_if(info.offers("__opencl_c_read_write_images"), 128))
        }
        CL_DEVICE_MAX_SAMPLERS => value::<cl_uint>(only_if(has_images, 32)),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            value::<cl_uint>(info.offers("cl_khr_image2d_from_buffer").into())
        }
        _ => return None,
    })
}

/// Pipes, queues on the device, built-in kernels and the like.
fn absent(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_PIPE_SUPPORT => flag(false),
        CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => value::<cl_uint>(0),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => value::<cl_bitfield>(0),
        CL_DEVICE_BUILT_IN_KERNELS => text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => list::<cl_name_version>(&[]),
        _ => return None,
    })
}

pub(super) fn flag(holds: bool) -> Info {
    value::<cl_bool>(holds.into())
}

pub(super) fn only_if<T: Default>(holds: bool, value: T) -> T {
    if holds { value } else { T::default() }
}
