//! What makes binaries: the installed OpenCL platforms, or the SDK's own cross-compiler.

use super::flatten::Flat;
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::Source;
use coprthr_clelf::{Binary, Program, Vendor, cpu_tag};
use coprthr_cross::{CrossTarget, kernel_names, target_list};
use coprthr_tools_common::command::{Failure, Line};
use coprthr_tools_common::filter::Filter;
use stdcl::platform::{ACCELERATOR, CPU, Platform};
use stdcl::program::{implicit_options, include_option};
use stdcl::{Error, Group};

pub struct Compiler {
    platform: String,
    device: String,
    backend: Backend,
}

enum Backend {
    OpenCl(Group),
    Cross(CrossTarget),
}

pub struct Built {
    pub code: Vec<u8>,
    /// `None` for an absent device, which has no kernel objects.
    pub kernels: Option<Vec<String>>,
    pub log: String,
}

/// A CPU, co-processors, or both; none without `--coprthr-cc`.
pub fn cross_targets(line: &Line) -> Result<Vec<CrossTarget>, Failure> {
    match (line.has("--coprthr-cc"), line.has("-mtarget")) {
        (true, false) => {
            return Err(format!("--coprthr-cc needs -mtarget=; {}", target_list()).into());
        }
        (false, true) => return Err("-mtarget needs --coprthr-cc".into()),
        _ => {}
    }
    let mut targets = Vec::new();
    for name in line.values("-mtarget") {
        let target = CrossTarget::named(&name.to_string_lossy().to_lowercase())?;
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    if targets.iter().filter(|target| matches!(target, CrossTarget::Cpu(_))).count() > 1 {
        return Err(
            "an object is for one CPU; run clcc once for each -mtarget that names one".into()
        );
    }
    Ok(targets)
}

/// One for each kind of device that the options allow.
pub fn installed(line: &Line) -> Vec<Compiler> {
    let (filter, mut compilers) = (Filter::of(line), Vec::<Compiler>::new());
    for platform in Platform::all() {
        let name = platform.name();
        let is_new = |compilers: &[Compiler], device: &str| {
            filter.allows(&name, device)
                && !compilers.iter().any(|known| known.platform == name && known.device == device)
        };
        let compiler = |group: Group| Compiler {
            platform: name.clone(),
            device: group.devices[0].tag(),
            backend: Backend::OpenCl(group),
        };
        for device in platform.all_devices() {
            if is_new(&compilers, &device.tag()) {
                match Group::of(platform, device) {
                    Ok(group) => compilers.push(compiler(group)),
                    Err(error) => super::TOOL
                        .complain(format_args!("warning: '{}' is skipped: {error}", device.name())),
                }
            }
        }
        if (line.has("-mall") || line.has("-mdevice"))
            && platform.has_extension("cl_amd_offline_devices")
        {
            let offline = Group::offline(platform).inspect_err(|error| {
                super::TOOL.complain(format_args!("warning: no offline devices: {error}"))
            });
            for group in offline.into_iter().flatten() {
                if is_new(&compilers, &group.devices[0].tag()) {
                    compilers.push(compiler(group));
                }
            }
        }
    }
    compilers
}

impl Compiler {
    pub fn cross(target: CrossTarget) -> Self {
        let device = match target {
            CrossTarget::Cpu(target) => cpu_tag(target.arch),
            CrossTarget::Coprocessor(Coprocessor::Epiphany) => "e32",
            CrossTarget::Coprocessor(Coprocessor::KnightsCorner) => "mic",
        };
        Self {
            platform: Vendor::Coprthr.tag().into(),
            device: device.into(),
            backend: Backend::Cross(target),
        }
    }

    pub fn binary(&self, code: Vec<u8>) -> Binary {
        Binary {
            vendor: Vendor::of(&self.platform),
            platform: self.platform.clone(),
            device: self.device.clone(),
            code,
        }
    }

    /// The error is the build log.
    pub fn build(&self, program: &Program, source: &Flat, line: &Line) -> Result<Built, String> {
        let vendor = Vendor::of(&self.platform);
        let options = |kind| {
            let folders = source.folders_still_needed.iter().map(|folder| include_option(folder));
            let mut words: Vec<_> = folders.chain(program.options.iter().cloned()).collect();
            if vendor == Vendor::Coprthr {
                words.extend(super::c_flags::warnings(line));
            }
            // The object may run on an older CPU than this one. A report needs source lines.
            let own = match vendor {
                Vendor::Coprthr if line.has("--report") => "-coprthr-portable -coprthr-report",
                Vendor::Coprthr => "-coprthr-portable",
                _ => "",
            };
            format!("{} {own} {}", implicit_options(vendor, kind), words.join(" "))
        };
        match &self.backend {
            Backend::Cross(target) => {
                let kind = if matches!(target, CrossTarget::Cpu(_)) { CPU } else { ACCELERATOR };
                build_across(*target, &program.name, &source.text, &options(kind))
            }
            Backend::OpenCl(group) => {
                build_on(group, &program.name, &source.text, &options(group.devices[0].kind()))
                    .map_err(|error| match error {
                        Error::Build { log, .. } if !log.is_empty() => log,
                        other => other.to_string(),
                    })
            }
        }
    }
}

fn build_on(group: &Group, name: &str, text: &[u8], options: &str) -> stdcl::Result<Built> {
    let program = stdcl::program::Program::from_source(group, name, text, options)?;
    let code = program.binary()?;
    if code.is_empty() {
        return Err(Error::invalid("the driver built the program but gives no binary"));
    }
    Ok(Built { code, kernels: program.kernel_names().ok(), log: program.log })
}

fn build_across(
    target: CrossTarget,
    name: &str,
    text: &[u8],
    options: &str,
) -> Result<Built, String> {
    let options =
        coprthr_compiler_client::options::parse(options).map_err(|error| error.to_string())?;
    let source = Source { name: name.into(), text: text.into() };
    let built = target.compile(source, &options).map_err(|error| error.to_string())?;
    let Some(binary) = built.binary else { return Err(built.log) };
    let kernels = kernel_names(&binary.bytes).map_err(|error| error.to_string())?;
    Ok(Built { code: binary.bytes.to_vec(), kernels: Some(kernels), log: built.log })
}
