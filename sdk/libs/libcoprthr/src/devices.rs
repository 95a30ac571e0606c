//! The devices of this machine. OpenCL and the low-level API share them, so that a co-processor
//! has one driver in a process.

use coprthr_abi::portable::Coprocessor;
use coprthr_cpu::CpuDevice;
use coprthr_epiphany_device::EpiphanyDevice;
use coprthr_mic::MicDevice;
use coprthr_opencl_driver::{Devices, Platform};
use coprthr_runtime::{Device, ErrorKind, Result};
use coprthr_support::config;
use std::sync::{Arc, LazyLock};

/// One platform: the CPU, then each co-processor that can be used.
pub fn platforms() -> Vec<Platform> {
    let mut devices = vec![cpu()];
    for kind in [Coprocessor::Epiphany, Coprocessor::KnightsCorner] {
        devices.extend(coprocessors(kind).unwrap_or_default());
    }
    let version = format!("coprthr-{}", config::VERSION);
    vec![Platform {
        name: "coprthr".into(),
        vendor: "The coprthr project".into(),
        version,
        devices: Devices::Local(devices),
    }]
}

pub fn cpu() -> Arc<dyn Device> {
    static CPU: LazyLock<Arc<CpuDevice>> = LazyLock::new(CpuDevice::discover);
    CPU.clone()
}

/// At least one device, or what is missing.
pub fn coprocessors(kind: Coprocessor) -> Result<Vec<Arc<dyn Device>>> {
    static EPIPHANY: LazyLock<Result<Arc<EpiphanyDevice>>> =
        LazyLock::new(EpiphanyDevice::discover);
    static CARDS: LazyLock<Result<Vec<Arc<dyn Device>>>> = LazyLock::new(MicDevice::discover);
    match kind {
        Coprocessor::Epiphany => Ok(vec![EPIPHANY.clone()?]),
        Coprocessor::KnightsCorner if config::MIC => CARDS.clone(),
        Coprocessor::KnightsCorner => Err(ErrorKind::InvalidDevice
            .because("this SDK lacks that back end; configure it with --enable-mic-cross-compile")),
    }
}
