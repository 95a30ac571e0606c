//! A device's extensions, the queries that they add, and the version of OpenCL that they amount to.

use super::ClDevice;
use super::info::{QUEUE_PROPERTIES, flag, only_if};
use crate::command_buffer::{self, dispatch};
use crate::ffi::*;
use crate::memory::{device_address, unified};
use coprthr_abi::request::OPENCL_C_3_1;
use coprthr_support::config::VERSION;
use sha2::{Digest, Sha256};

/// This layer provides these for every device.
const OF_EVERY_DEVICE: [&str; 3] =
    ["cl_khr_icd", "cl_khr_create_command_queue", "cl_khr_extended_versioning"];
/// Another driver's device has its own identity, and its queues' hints would not reach it.
const OF_OWN_DEVICES: [&str; 3] =
    ["cl_khr_device_uuid", "cl_khr_priority_hints", "cl_khr_throttle_hints"];
/// What OpenCL 3.1 requires besides its language. The SPIR-V queries come with SPIR-V itself.
const OPENCL_3_1: [&str; 3] =
    ["cl_khr_device_uuid", "cl_khr_spirv_queries", "cl_khr_suggested_local_work_size"];

/// Those whose version is not 1.0.0.
const VERSIONS: &[(&str, cl_version)] = &[
    (device_address::NAME, device_address::VERSION),
    (unified::NAME, unified::VERSION),
    (command_buffer::NAME, command_buffer::VERSION),
    (dispatch::NAME, dispatch::VERSION),
    ("cl_khr_integer_dot_product", make_version(2, 0, 0)),
];

// The bindings lack those of `cl_ext_float_atomics`.
const SINGLE_ATOMICS: cl_device_info = 0x4231;
const DOUBLE_ATOMICS: cl_device_info = 0x4232;
const HALF_ATOMICS: cl_device_info = 0x4233;

impl ClDevice {
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        let info = self.info();
        let optional = [
            device_address::is_offered(info).then_some(device_address::NAME),
            unified::is_offered(info).then_some(unified::NAME),
            info.can_replay.then_some(command_buffer::NAME),
            info.can_replay.then_some(dispatch::NAME),
        ];
        (OF_EVERY_DEVICE.into_iter())
            .chain(info.extensions.iter().map(String::as_str))
            .chain(optional.into_iter().flatten())
            .chain(OF_OWN_DEVICES.into_iter().filter(|_| self.foreign.is_none()))
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions().any(|own| own == name)
    }

    /// Major and minor. Another driver's device answers the query itself.
    pub fn version(&self) -> (cl_uint, cl_uint) {
        let mut required = OPENCL_3_1.iter().chain(&OPENCL_C_3_1);
        if required.all(|name| self.has_extension(name)) { (3, 1) } else { (3, 0) }
    }

    fn extension_version(&self, name: &str) -> cl_version {
        let foreign = self.foreign.as_ref().and_then(|own| own.extension_version(name));
        let own = || VERSIONS.iter().find(|(known, _)| *known == name).map(|(_, version)| *version);
        // The calls of command buffers are this library's, whatever the other driver has.
        let foreign = foreign.filter(|_| !name.starts_with(command_buffer::NAME));
        foreign.or_else(own).unwrap_or(make_version(1, 0, 0))
    }
}

#[allow(non_upper_case_globals, reason = "OpenCL spells some queries in mixed case")]
pub fn query(device: &ClDevice, name: cl_device_info) -> Option<Info> {
    let info = device.info();
    Some(match name {
        CL_DEVICE_EXTENSIONS => text(Vec::from_iter(device.extensions()).join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            let named = |name| named_version(name, device.extension_version(name));
            list(&Vec::from_iter(device.extensions().map(named)))
        }
        CL_DEVICE_UUID => {
            let lineage =
                std::iter::successors(Some(device), |one| Some(&**one.origin.as_ref()?.0));
            let root = lineage.last().unwrap_or(device);
            let place =
                device.platform.devices().iter().position(|&one| std::ptr::eq(&**one, root));
            list(&uuid(&[&machine_identity(), &info.vendor, &info.name, &format!("{place:?}")]))
        }
        CL_DRIVER_UUID => list(&uuid(&[VERSION])),
        CL_DEVICE_LUID_VALID => flag(false),
        CL_DEVICE_LUID => list(&[0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK => value::<cl_uint>(0),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => value::<cl_bitfield>(only_if(
            info.offers("cl_khr_integer_dot_product"),
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        )),
        // For each mix of signs, and then the same with a saturating sum.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            list::<cl_bool>(&[info.has_fast_dot_products.into(); 6])
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => value::<cl_bitfield>(only_if(
            info.offers("cl_khr_kernel_clock"),
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        )),
        // Loads and stores, sums, and extremes; in global memory, and from bit 16 in local memory.
        SINGLE_ATOMICS | DOUBLE_ATOMICS | HALF_ATOMICS => {
            value::<cl_bitfield>(only_if(info.offers("cl_ext_float_atomics"), 0b111 << 16 | 0b111))
        }
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT => value::<cl_version>(make_version(1, 0, 0)),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR if info.can_replay => value::<cl_bitfield>(
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR,
        ),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR if info.can_replay => {
            value(QUEUE_PROPERTIES)
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR if info.can_replay => {
            value::<cl_bitfield>(0)
        }
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR if info.can_replay => {
            value(dispatch::EVERY_FIELD)
        }
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            value(only_if(unified::is_offered(info), unified::CAPABILITIES))
        }
        _ => return None,
    })
}

/// RFC 9562's version 8, from a hash.
fn uuid(parts: &[&str]) -> [u8; 16] {
    let hash = Sha256::digest(format!("coprthr\0{}", parts.join("\0")));
    let mut bytes: [u8; 16] = *hash.first_chunk().expect("the hash is longer");
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x80, bytes[8] & 0x3f | 0x80);
    bytes
}

/// Keeps apart the like devices of two machines, which CLRPC can show to one program.
fn machine_identity() -> String {
    let mut files = ["/etc/machine-id", "/etc/hostid", "/etc/hostname"].into_iter();
    let stored =
        files.find_map(|file| std::fs::read_to_string(file).ok().filter(|id| !id.is_empty()));
    stored.or_else(|| std::env::var("COMPUTERNAME").ok()).unwrap_or_default()
}
