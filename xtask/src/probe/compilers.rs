//! C, C++ and Fortran compilers, for this machine or another.

use super::{Finding, Machine, program_version, version_in};
use crate::process::Run;
use crate::target::{Arch, System, Target};
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Language {
    #[strum(serialize = "C compiler")]
    C,
    #[strum(serialize = "C++ compiler")]
    Cxx,
    #[strum(serialize = "Fortran compiler")]
    Fortran,
}

pub fn named(machine: &Machine, language: Language, program: &str) -> Finding {
    Finding::program(language.into(), machine, &[program]).with_version(program_version)
}

pub fn native(machine: &Machine, language: Language) -> Finding {
    let programs: &[&str] = match language {
        Language::C => &["cc", "gcc", "clang"],
        Language::Cxx => &["c++", "g++", "clang++"],
        Language::Fortran => &["gfortran", "gfortran44", "f95", "flang", "ifx"],
    };
    Finding::program(language.into(), machine, programs).with_version(program_version)
}

/// A GNU cross compiler, under the triple that was typed or the one that Debian uses.
pub fn cross(machine: &Machine, language: Language, target: Target, typed: &str) -> Finding {
    let tool = match language {
        Language::C => "gcc",
        Language::Cxx => "g++",
        Language::Fortran => "gfortran",
    };
    let usual = match (target.system, target.arch) {
        (System::Windows, _) => "x86_64-w64-mingw32",
        (System::Linux, Arch::I686) => "i686-linux-gnu",
        (System::Linux, _) => target.multiarch(),
        _ => typed,
    };
    let mut programs = [typed, usual].map(|triple| format!("{triple}-{tool}")).to_vec();
    programs.dedup();
    Finding::program(language.into(), machine, &programs).with_version(program_version)
}

/// zig, whose C compiler links against any version of glibc, and for FreeBSD.
pub fn zig(machine: &Machine) -> Finding {
    let fetched = |path| machine.cache.join(path).to_string_lossy().into_owned();
    Finding::program("zig", machine, &[fetched("zig/bin/zig"), fetched("zig/zig"), "zig".into()])
        .with_version(|zig| version_in(&Command::new(zig).arg("version").read().ok()?))
}
