//! The constants and names that stand for devices.

use crate::error::{Result, bail, ensure, failure};
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::target::{Arch, Target};
use coprthr_runtime::Device;
use std::sync::Arc;

/// A kind of device, and which of that kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Path {
    Cpu(Arch),
    Coprocessor(Coprocessor, usize),
}

impl Path {
    /// From a `COPRTHR_ARCH_ID_` constant.
    pub fn from_id(id: usize) -> Result<Self> {
        Ok(match id {
            1 => Self::Cpu(Arch::X86_64),
            2 => Self::Cpu(Arch::I686),
            3 => Self::Cpu(Arch::Armv7),
            4 => bail!(ENODEV, "the EMEK kit is not supported; use COPRTHR_DEVICE_E32"),
            5 => Self::Coprocessor(Coprocessor::Epiphany, 0),
            6 => Self::Coprocessor(Coprocessor::KnightsCorner, 0),
            7 => Self::Cpu(Arch::Aarch64),
            8 => Self::Cpu(Target::host().arch),
            _ => bail!(ENODEV, "{id} is not a COPRTHR_DEVICE_ constant"),
        })
    }

    pub fn from_name(name: &str) -> Result<Self> {
        let (kind, number) = name.split_once(':').unwrap_or((name, "0"));
        Ok(match (kind, number.parse()) {
            ("cpu", Ok(0)) => Self::Cpu(Target::host().arch),
            ("e32", Ok(number)) => Self::Coprocessor(Coprocessor::Epiphany, number),
            ("mic", Ok(number)) => Self::Coprocessor(Coprocessor::KnightsCorner, number),
            _ => {
                bail!(ENODEV, "no device is called '{name}'; the names are cpu, e32, mic and mic:N")
            }
        })
    }

    pub fn device(self) -> Result<Arc<dyn Device>> {
        match self {
            Self::Cpu(arch) => {
                let own = Target::host().arch;
                ensure!(
                    arch == own,
                    ENODEV,
                    "this CPU is {own:?}, not {arch:?}; COPRTHR_DEVICE_CPU opens any"
                );
                Ok(crate::devices::cpu())
            }
            Self::Coprocessor(kind, number) => {
                let devices = crate::devices::coprocessors(kind)
                    .map_err(|error| failure!(ENODEV, "{error}"))?;
                let count = devices.len();
                let device = devices.into_iter().nth(number);
                device.ok_or_else(|| {
                    failure!(ENODEV, "there are {count} such devices, numbered from 0")
                })
            }
        }
    }

    pub fn lock_name(self) -> String {
        match self {
            Self::Cpu(_) => "cpu".into(),
            Self::Coprocessor(Coprocessor::Epiphany, number) => format!("e32-{number}"),
            Self::Coprocessor(Coprocessor::KnightsCorner, number) => format!("mic-{number}"),
        }
    }
}
