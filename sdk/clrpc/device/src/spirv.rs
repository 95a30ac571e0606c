//! The SPIR-V that a remote device takes. The first servers pass on their drivers' word that they
//! take it, but cannot be given any; those lack [`v1::Spirv`].

use coprthr_abi::spirv::Support;
use coprthr_clrpc_protocol::v1;
use opencl_sys::CL_DEVICE_IL_VERSION;
use std::ffi::CString;
use std::ops::RangeInclusive;

/// Those of `cl_khr_spirv_queries`. Their answers are addresses, so the driver makes them here.
pub const QUERIES: RangeInclusive<u32> = 0x12B9..=0x12BB;
/// Pipes, DeviceEnqueue, NamedBarrier and PipeStorage.
const UNCARRIED_CAPABILITIES: [u32; 4] = [17, 19, 59, 60];

pub fn is_carried(device: &v1::Device, extension: &str) -> bool {
    let is_about_spirv = matches!(extension, "cl_khr_il_program" | "cl_intel_spirv_subgroups")
        || extension.starts_with("cl_khr_spirv_");
    is_about_spirv && device.spirv.is_some()
}

pub fn support(device: &v1::Device) -> Option<Support> {
    let v1::Spirv { instruction_sets, extensions, capabilities } = device.spirv.as_ref()?;
    let version = |word: &str| {
        let (major, minor) = word.strip_prefix("SPIR-V_")?.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    let names =
        |names: &[String]| names.iter().flat_map(|name| CString::new(name.as_str())).collect();
    Some(Support {
        versions: device
            .text(CL_DEVICE_IL_VERSION)
            .split_whitespace()
            .filter_map(version)
            .collect(),
        instruction_sets: names(instruction_sets),
        extensions: names(extensions),
        capabilities: capabilities
            .iter()
            .copied()
            .filter(|it| !UNCARRIED_CAPABILITIES.contains(it))
            .collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_that_can_be_given_a_module_offers_spirv() {
        let answers = [(CL_DEVICE_IL_VERSION, b"SPIR-V_1.0 SPIR-V_1.2 \0".to_vec())].into();
        let first = v1::Device { answers, ..Default::default() };
        assert_eq!((support(&first), is_carried(&first, "cl_khr_il_program")), (None, false));

        let spirv = v1::Spirv { capabilities: vec![6, 17], ..Default::default() };
        let later = v1::Device { spirv: Some(spirv), ..first };
        let offered =
            Support { versions: vec![(1, 0), (1, 2)], capabilities: vec![6], ..Default::default() };
        assert_eq!(
            (support(&later), is_carried(&later, "cl_khr_il_program")),
            (Some(offered), true)
        );
    }
}
