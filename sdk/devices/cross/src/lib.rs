//! The cross-compiler behind `coprthr_cc` and `clcc --coprthr-cc`. It needs no device.

use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{Action, Request, Source};
use coprthr_abi::target::{Arch, Simd, System, Target};
use coprthr_compiler_client::options::Options;
use coprthr_epiphany_device::binary as epiphany;
use coprthr_runtime::{Built, ErrorKind, Result};
use coprthr_support::config;

/// What `-mtarget=` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrossTarget {
    /// At each of [`Target::all_levels`].
    Cpu(Target),
    Coprocessor(Coprocessor),
}

impl CrossTarget {
    /// The error lists the choices.
    pub fn named(name: &str) -> std::result::Result<Self, String> {
        let problem = match table().into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name))
        {
            Some((_, target)) if target.is_built() => return Ok(target),
            Some(_) => "was not built into this SDK",
            None if name == "e32_emek" => "was not built, since the EMEK kit is not supported",
            None => "is unknown",
        };
        Err(format!("target '{name}' {problem}; {}", target_list()))
    }

    pub fn compile(self, source: Source, options: &Options) -> Result<Built> {
        let action = Action::Build(source);
        match self {
            Self::Coprocessor(Coprocessor::Epiphany) => {
                Ok(coprthr_epiphany_device::compile::build(action, options))
            }
            Self::Coprocessor(Coprocessor::KnightsCorner) => {
                Ok(coprthr_mic::build(action, options))
            }
            Self::Cpu(target) => Ok(Built::from(coprthr_compiler_client::run(&Request {
                action,
                options: options.build.clone(),
                tuning: coprthr_compiler_client::tuning()
                    .map_err(|why| ErrorKind::InvalidOptions.because(why.to_string()))?,
                targets: target.all_levels().collect(),
            }))),
        }
    }

    fn is_built(self) -> bool {
        self != Self::Coprocessor(Coprocessor::KnightsCorner) || config::MIC
    }
}

/// Every name, whether or not this SDK has its back end.
pub fn target_names() -> impl Iterator<Item = &'static str> {
    table().into_iter().map(|(name, _)| name)
}

pub fn target_list() -> String {
    let built = table().into_iter().filter(|(_, target)| target.is_built());
    built.fold("supported targets:".into(), |list, (name, _)| list + " -mtarget=" + name)
}

/// The kernels of an executable for any target.
pub fn kernel_names(binary: &[u8]) -> Result<Vec<String>> {
    if let Some(names) = coprthr_mic::kernel_names(binary) {
        return names;
    }
    if binary.starts_with(&epiphany::FORMAT.magic) {
        let program = epiphany::Program::from_bytes(binary)?;
        return Ok(program.kernels.into_iter().map(|kernel| kernel.info.name).collect());
    }
    match ProgramBinary::from_bytes(binary)? {
        ProgramBinary::Executable(images) => {
            let kernels = images.into_iter().take(1).flat_map(|image| image.kernels);
            Ok(kernels.map(|kernel| kernel.info.name).collect())
        }
        ProgramBinary::Separate(kernels) => {
            Ok(kernels.into_iter().map(|kernel| kernel.source.info.name).collect())
        }
        _ => Err(ErrorKind::InvalidBinary.because("the binary has not been linked")),
    }
}

fn table() -> [(&'static str, CrossTarget); 12] {
    let on =
        |arch: Arch, system| CrossTarget::Cpu(Target { arch, system, simd: arch.simd_levels()[0] });
    // A name with no system in it means this system on this architecture, and otherwise Linux.
    let host = Target::host();
    let usual = |arch| on(arch, if arch == host.arch { host.system } else { System::Linux });
    let landing = Target { arch: Arch::X86_64, system: System::Linux, simd: Simd::KnightsLanding };
    [
        ("x86_64", usual(Arch::X86_64)),
        ("i386", usual(Arch::I686)),
        ("arm32", usual(Arch::Armv7)),
        ("aarch64", usual(Arch::Aarch64)),
        ("x86_64_linux", on(Arch::X86_64, System::Linux)),
        ("x86_64_freebsd", on(Arch::X86_64, System::FreeBsd)),
        ("x86_64_windows", on(Arch::X86_64, System::Windows)),
        ("arm32_android", on(Arch::Armv7, System::Android)),
        ("aarch64_android", on(Arch::Aarch64, System::Android)),
        ("mic_knl", CrossTarget::Cpu(landing)),
        ("e32", CrossTarget::Coprocessor(Coprocessor::Epiphany)),
        ("mic", CrossTarget::Coprocessor(Coprocessor::KnightsCorner)),
    ]
}
