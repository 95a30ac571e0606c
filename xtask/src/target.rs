//! The machine that the SDK will run on, which autoconf calls the host.

use crate::problem::Problem;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use target_lexicon::ArmArchitecture::{Arm, Armv7, Armv7a};
use target_lexicon::Environment::{self, Android, Androideabi, Eabi, Gnu, Gnueabi, Gnueabihf};
use target_lexicon::OperatingSystem::{Freebsd, Linux, Windows};
use target_lexicon::{Aarch64Architecture, Architecture, Triple};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Arch {
    X86_64,
    I686,
    Aarch64,
    Armv7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum System {
    Linux,
    FreeBsd,
    Windows,
    Android,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub arch: Arch,
    pub system: System,
}

const KNOWN: &str = "use x86_64-linux-gnu, i686-linux-gnu, aarch64-linux-gnu, \
    arm-linux-gnueabihf, x86_64-unknown-freebsd, x86_64-w64-mingw32, aarch64-linux-android or \
    arm-linux-androideabi";

/// GNU's words that LLVM spells otherwise.
const GNU_WORDS: [(&str, &str); 4] =
    [("amd64-", "x86_64-"), ("i486-", "i386-"), ("armv7l-", "armv7-"), ("mingw32", "windows-gnu")];

impl Target {
    /// Reads a GNU or Rust triple.
    pub fn parse(triple: &str) -> Result<Self, Problem> {
        let refuse = |why: &str| Problem::new(format!("cannot build for `{triple}`: {why}"));
        if triple.contains("k1om") {
            return Err(refuse("Rust has no target for Knights Corner").fix(
                "build for the machine that holds the card, with --profile mic and no --host. \
                 Knights Landing has --profile mic-knl",
            ));
        }
        let respell = |text: String, (gnu, llvm)| text.replace(gnu, llvm);
        let respelled = GNU_WORDS.into_iter().fold(triple.into(), respell);
        // The system's version, as in freebsd14.1, makes no difference.
        let unversioned = respelled.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let Triple { architecture, operating_system, environment, .. } =
            unversioned.parse().map_err(|error| refuse(&format!("{error}")).fix(KNOWN))?;
        let arch = match architecture {
            Architecture::X86_64 => Arch::X86_64,
            Architecture::X86_32(_) => Arch::I686,
            Architecture::Aarch64(Aarch64Architecture::Aarch64) => Arch::Aarch64,
            Architecture::Arm(Arm | Armv7 | Armv7a) => Arch::Armv7,
            _ => return Err(refuse("the SDK has no code generator for that CPU").fix(KNOWN)),
        };
        let system = match (operating_system, environment, arch) {
            (Linux, Android | Androideabi, _) => System::Android,
            (Linux, Gnueabi | Eabi, Arch::Armv7) => {
                return Err(refuse("kernels use hard-float calls").fix("use arm-linux-gnueabihf"));
            }
            (Linux, Gnu | Gnueabihf | Environment::Unknown, _) => System::Linux,
            (Freebsd, _, Arch::X86_64 | Arch::Aarch64) => System::FreeBsd,
            (Windows, Gnu, Arch::X86_64) => System::Windows,
            _ => return Err(refuse("the SDK does not support that system").fix(KNOWN)),
        };
        Ok(Self { arch, system })
    }

    pub fn rust_triple(self) -> String {
        let cpu = self.cpu();
        let abi = |arm| if self.arch == Arch::Armv7 { arm } else { "" };
        match self.system {
            System::Linux => format!("{cpu}-unknown-linux-gnu{}", abi("eabihf")),
            System::FreeBsd => format!("{cpu}-unknown-freebsd"),
            System::Windows => format!("{cpu}-pc-windows-gnu"),
            System::Android => format!("{cpu}-linux-android{}", abi("eabi")),
        }
    }

    pub fn cpu(self) -> &'static str {
        self.arch.into()
    }

    /// Such as `linux-x86_64`, for the names of files.
    pub fn name(self) -> String {
        let system: &str = self.system.into();
        format!("{system}-{}", self.cpu())
    }

    /// Debian's name for the library folder.
    pub fn multiarch(self) -> &'static str {
        match self.arch {
            Arch::X86_64 => "x86_64-linux-gnu",
            Arch::I686 => "i386-linux-gnu",
            Arch::Aarch64 => "aarch64-linux-gnu",
            Arch::Armv7 => "arm-linux-gnueabihf",
        }
    }

    /// conda's name for the platform, if conda-forge has clang for it.
    pub fn conda_subdir(self) -> Option<&'static str> {
        match (self.system, self.arch) {
            (System::Linux, Arch::X86_64) => Some("linux-64"),
            (System::Linux, Arch::Aarch64) => Some("linux-aarch64"),
            (System::Windows, Arch::X86_64) => Some("win-64"),
            _ => None,
        }
    }

    pub fn is_64_bit(self) -> bool {
        matches!(self.arch, Arch::X86_64 | Arch::Aarch64)
    }

    pub fn is_windows(self) -> bool {
        self.system == System::Windows
    }

    pub fn executable(self, name: &str) -> String {
        if self.is_windows() { format!("{name}.exe") } else { name.into() }
    }

    /// The name that programs load a library by.
    pub fn soname(self, library: &str) -> String {
        match self.system {
            System::Windows => format!("{library}.dll"),
            // Android's packages take no versioned names.
            System::Android => format!("lib{library}.so"),
            _ => format!("lib{library}.so.{}", crate::workspace::SO_VERSION),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gnu_triples_name_rust_targets() {
        for (typed, rust) in [
            ("x86_64-pc-linux-gnu", "x86_64-unknown-linux-gnu"),
            ("x86_64-redhat-linux", "x86_64-unknown-linux-gnu"),
            ("i486-pc-linux-gnu", "i686-unknown-linux-gnu"),
            ("arm64-linux-gnu", "aarch64-unknown-linux-gnu"),
            ("armv7l-unknown-linux-gnueabihf", "armv7-unknown-linux-gnueabihf"),
            ("armv7a-linux-androideabi21", "armv7-linux-androideabi"),
            ("aarch64-linux-android", "aarch64-linux-android"),
            ("i386-linux", "i686-unknown-linux-gnu"),
            ("arm-linux-gnueabihf", "armv7-unknown-linux-gnueabihf"),
            ("arm-linux-androideabi", "armv7-linux-androideabi"),
            ("amd64-portbld-freebsd14.1", "x86_64-unknown-freebsd"),
            ("x86_64-w64-mingw32", "x86_64-pc-windows-gnu"),
        ] {
            assert_eq!(Target::parse(typed).unwrap().rust_triple(), rust);
            assert_eq!(Target::parse(rust), Target::parse(typed));
        }
    }

    #[test]
    fn other_machines_are_refused_with_a_way_forward() {
        for triple in [
            "k1om-unknown-linux-gnu",
            "x86_64-k1om-linux",
            "arm-linux-gnueabi",
            "i686-w64-mingw32",
            "x86_64-linux-musl",
            "x86_64-linux-gnux32",
            "x86_64-pc-windows-msvc",
            "aarch64_be-linux-gnu",
            "aarch64-apple-darwin",
            "",
        ] {
            assert!(Target::parse(triple).unwrap_err().fix.is_some(), "{triple}");
        }
    }
}
