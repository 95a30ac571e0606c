//! The devices of this machine. OpenCL and the low-level API share them, so that a co-processor
//! has one driver in a process.

use coprthr_abi::portable::Coprocessor;
use coprthr_cpu::CpuDevice;
use coprthr_epiphany_device::EpiphanyDevice;
use coprthr_mic::MicDevice;
use coprthr_runtime::{Device, ErrorKind, Result};
use coprthr_support::config;
use std::sync::{Arc, LazyLock};

/// The CPU, then each co-processor that can be used.
pub fn all() -> Vec<Arc<dyn Device>> {
    let coprocessors = [Coprocessor::Epiphany, Coprocessor::KnightsCorner].map(coprocessors);
    [cpu()].into_iter().chain(coprocessors.into_iter().flatten().flatten()).collect()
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
