//! What must be on the machine, and which package brings it on each system.

use crate::probe::{Finding, Machine};
use crate::target::{Arch, System, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prerequisite {
    /// Also the name of its folder in the cache.
    pub id: &'static str,
    /// Space-separated package names; empty where the system has none.
    pub apt: &'static str,
    pub dnf: &'static str,
    pub zypper: &'static str,
    pub pacman: &'static str,
    pub pkg: &'static str,
    pub rootless: Rootless,
    /// A program's name, or patterns for a file's absolute path, with spaces between them. Empty
    /// if a probe looks for it.
    pub sign: &'static str,
}

/// How an ordinary user can get it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rootless {
    No,
    /// By unpacking these Debian packages, and whichever of their dependencies the system lacks.
    Unpack(&'static str),
    /// As this conda-forge package.
    Conda(&'static str),
    /// In the first of those two ways that the machine has.
    Either {
        debian: &'static str,
        conda: &'static str,
    },
    /// By compiling Rust's standard library for the target.
    BuildStd(Target),
    /// By compiling binutils, GCC and newlib for Epiphany.
    BuildEpiphany,
}

/// A prerequisite that was not found.
#[derive(Clone, Debug)]
pub struct Missing {
    pub prerequisite: Prerequisite,
    /// Completes "... is needed to".
    pub purpose: &'static str,
    pub finding: Finding,
}

pub const C_COMPILER: Prerequisite = apt("cc", "gcc libc6-dev").on_linux("gcc");
pub const FORTRAN: Prerequisite = apt("fortran", "gfortran")
    .dnf("gcc-gfortran")
    .zypper("gcc-fortran")
    .pacman("gcc-fortran")
    .pkg("gcc");
pub const LLVM: Prerequisite = apt("llvm", "clang-19 libllvm19")
    .dnf("clang llvm-libs")
    .zypper("clang19 libLLVM19")
    .pacman("clang llvm-libs")
    .pkg("llvm19")
    .rootless(Rootless::Either {
        debian: "clang-19 libclang-cpp19 libclang-common-19-dev libllvm19",
        conda: "clang-19",
    });
pub const OPENCL_HEADERS: Prerequisite = apt("opencl-headers", "opencl-c-headers")
    .on_linux("opencl-headers")
    .pkg("opencl")
    .rootless(Rootless::Either { debian: "opencl-c-headers", conda: "opencl-headers" });
pub const OPENCL_LOADER: Prerequisite = apt("opencl-loader", "ocl-icd-opencl-dev")
    .dnf("ocl-icd-devel")
    .zypper("ocl-icd-devel")
    .pacman("ocl-icd")
    .pkg("ocl-icd")
    .rootless(Rootless::Either {
        debian: "ocl-icd-opencl-dev ocl-icd-libopencl1",
        conda: "ocl-icd",
    });
pub const ZIG: Prerequisite = apt("zig", "").rootless(Rootless::Conda("zig=0.15.2"));
pub const DLLTOOL: Prerequisite =
    apt("llvm-dlltool", "llvm-19").dnf("llvm").zypper("llvm19").pacman("llvm");
pub const EPIPHANY_TOOLCHAIN: Prerequisite =
    apt("epiphany-elf", "").rootless(Rootless::BuildEpiphany);
/// FreeBSD's own make cannot read the examples' Makefile.
pub const GNU_MAKE: &str = if cfg!(target_os = "freebsd") { "gmake" } else { "make" };
const MAKE: Prerequisite = program(GNU_MAKE, "make").on_linux("make").pkg("gmake");
const PKG_CONFIG: Prerequisite = program("pkg-config", "pkgconf")
    .dnf("pkgconf-pkg-config")
    .zypper("pkg-config")
    .pacman("pkgconf")
    .pkg("pkgconf");

/// What a profile's `[[download]]` may provide.
pub const DOWNLOADABLE: [Prerequisite; 3] = [LLVM, OPENCL_HEADERS, ZIG];

pub static FOR_EXAMPLES: &[Prerequisite] = &[MAKE, PKG_CONFIG];

pub static FOR_MSI: &[Prerequisite] = &[
    program("wixl", "wixl").on_linux("msitools"),
    program("msibuild", "msitools").on_linux("msitools"),
];

pub static FOR_SOURCE_PACKAGES: &[Prerequisite] = &[program("rpmbuild", "rpm").dnf("rpm-build")];
pub const APT_FTPARCHIVE: Prerequisite = program("apt-ftparchive", "apt-utils").dnf("apt-utils");
pub const CREATEREPO: Prerequisite = program("createrepo_c", "createrepo-c").dnf("createrepo_c");
pub const GPG: Prerequisite = program("gpg", "gpg gpg-agent").dnf("gnupg2");
pub const RPMSIGN: Prerequisite = program("rpmsign", "rpm").dnf("rpm-sign");
pub const OSSLSIGNCODE: Prerequisite = program("osslsigncode", "osslsigncode").dnf("osslsigncode");

pub static FOR_EPIPHANY_TOOLCHAIN: &[Prerequisite] = &[
    MAKE,
    program("g++", "g++"),
    program("bison", "bison"),
    program("flex", "flex"),
    program("m4", "m4"),
    program("xz", "xz-utils"),
    file("/usr/include/gmp.h /usr/include/*/gmp.h", "libgmp-dev"),
    file("/usr/include/mpfr.h", "libmpfr-dev"),
    file("/usr/include/mpc.h", "libmpc-dev"),
    file("/usr/include/zlib.h", "zlib1g-dev"),
];

/// What `cargo xtask test` needs, beyond the build's own prerequisites.
pub static FOR_TESTS: &[Prerequisite] = &[
    MAKE,
    program("g++", "g++").dnf("gcc-c++").zypper("gcc-c++").pacman("gcc"),
    program("gfortran", "gfortran").dnf("gcc-gfortran").zypper("gcc-fortran").pacman("gcc-fortran"),
    PKG_CONFIG,
    program("shellcheck", "shellcheck")
        .dnf("ShellCheck")
        .zypper("ShellCheck")
        .pacman("shellcheck")
        .pkg("hs-ShellCheck"),
    program("flake8", "flake8")
        .dnf("python3-flake8")
        .zypper("python3-flake8")
        .pacman("flake8")
        .pkg("devel/py-flake8"),
    program("mypy", "mypy")
        .dnf("python3-mypy")
        .zypper("python3-mypy")
        .pacman("mypy")
        .pkg("devel/py-mypy"),
    program("clinfo", "clinfo").on_linux("clinfo").pkg("clinfo"),
    file("/usr/lib/*/libOpenCL.so /usr/lib*/libOpenCL.so", "ocl-icd-opencl-dev")
        .dnf("ocl-icd-devel")
        .zypper("ocl-icd-devel")
        .pacman("ocl-icd"),
    file("/etc/OpenCL/vendors/pocl.icd", "pocl-opencl-icd").on_linux("pocl"),
    file("/usr/include/boost/multi_array.hpp", "libboost-dev")
        .dnf("boost-devel")
        .zypper("boost-devel")
        .pacman("boost"),
    file("/usr/include/EGL/egl.h", "libegl-dev libgl-dev"),
    file("/usr/lib/*/libEGL_mesa.so.0", "libegl-mesa0 libgl1-mesa-dri"),
    program("spirv-as", "spirv-tools").on_linux("spirv-tools").pkg("spirv-tools"),
    // The translator reads only the bitcode of its own LLVM.
    file("/usr/bin/llvm-spirv*", "llvm-spirv-15 clang-15")
        .dnf("spirv-llvm-translator-tools")
        .pacman("spirv-llvm-translator"),
    program("cmake", "cmake").on_linux("cmake").pkg("cmake"),
    program("ip", "iproute2").dnf("iproute").zypper("iproute2").pacman("iproute2"),
    program("gdb", "gdb").on_linux("gdb").pkg("gdb"),
    program("ps", "procps").dnf("procps-ng").zypper("procps").pacman("procps-ng"),
    program("setpriv", "util-linux").on_linux("util-linux"),
];

/// What `cargo xtask test --all` needs as well.
pub static FOR_ALL_TESTS: &[Prerequisite] = &[
    program("clang-22", "clang-22"),
    program("clpeak", "clpeak"),
    program("mpirun", "openmpi-bin"),
    program("mpicc", "libopenmpi-dev"),
    program("qemu-arm", "qemu-user"),
    program("wine", "wine wine64"),
    program("arm-linux-gnueabihf-gcc", "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross"),
    program("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"),
    program("i686-linux-gnu-gcc", "gcc-i686-linux-gnu libc6-dev-i386-cross"),
    program("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32"),
    program("x86_64-w64-mingw32-g++", "g++-mingw-w64-x86-64-win32"),
    program("unzip", "unzip"),
    program("pip3", "python3-pip"),
    program("lld-link-19", "lld-19"),
    program("mmdebstrap", "mmdebstrap"),
    program("lintian", "lintian"),
    program("rpm", "rpm"),
    program("rpmlint", "rpmlint"),
    program("openssl", "openssl"),
    APT_FTPARCHIVE,
    CREATEREPO,
    GPG,
    OSSLSIGNCODE,
    program("git", "git"),
    program("msiinfo", "msitools"),
];

/// GNU's C compiler for another machine.
pub fn cross_compiler(target: Target) -> Prerequisite {
    match (target.system, target.arch) {
        (System::Windows, _) => apt("cc", "gcc-mingw-w64-x86-64-win32")
            .dnf("mingw64-gcc")
            .zypper("mingw64-cross-gcc")
            .pacman("mingw-w64-gcc"),
        (_, Arch::Armv7) => apt("cc", "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross"),
        (_, Arch::Aarch64) => apt("cc", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"),
        (_, Arch::I686) => apt("cc", "gcc-i686-linux-gnu libc6-dev-i386-cross"),
        (_, Arch::X86_64) => apt("cc", "gcc-x86-64-linux-gnu libc6-dev-amd64-cross"),
    }
}

pub fn cross_fortran(target: Target) -> Option<Prerequisite> {
    let package = match target.arch {
        Arch::Armv7 => "gfortran-arm-linux-gnueabihf",
        Arch::Aarch64 => "gfortran-aarch64-linux-gnu",
        Arch::I686 => "gfortran-i686-linux-gnu",
        Arch::X86_64 => "gfortran-x86-64-linux-gnu",
    };
    (target.system == System::Linux).then_some(apt("fortran", package))
}

pub const fn rust_library(target: Target) -> Prerequisite {
    apt("rust-std", "").rootless(Rootless::BuildStd(target))
}

/// Those of `wanted`, each with a sign, that the machine lacks.
pub fn missing(machine: &Machine, wanted: &[Prerequisite], purpose: &'static str) -> Vec<Missing> {
    let look = |&prerequisite: &Prerequisite| {
        let Prerequisite { id, sign, .. } = prerequisite;
        let finding = if sign.starts_with('/') {
            Finding::file(id, sign.split(' ').flat_map(|pattern| machine.paths(pattern)))
        } else {
            Finding::program(id, machine, &[sign])
        };
        (!finding.is_found()).then_some(Missing { prerequisite, purpose, finding })
    };
    wanted.iter().filter_map(look).collect()
}

pub const fn apt(id: &'static str, apt: &'static str) -> Prerequisite {
    Prerequisite {
        id,
        apt,
        dnf: "",
        zypper: "",
        pacman: "",
        pkg: "",
        rootless: Rootless::No,
        sign: "",
    }
}

/// A program, and its Debian packages.
pub const fn program(name: &'static str, packages: &'static str) -> Prerequisite {
    Prerequisite { sign: name, ..apt(name, packages) }
}

/// A file, and its Debian packages.
pub const fn file(pattern: &'static str, packages: &'static str) -> Prerequisite {
    Prerequisite { sign: pattern, ..apt(packages, packages) }
}

impl Prerequisite {
    pub const fn dnf(self, dnf: &'static str) -> Self {
        Self { dnf, ..self }
    }

    pub const fn zypper(self, zypper: &'static str) -> Self {
        Self { zypper, ..self }
    }

    pub const fn pacman(self, pacman: &'static str) -> Self {
        Self { pacman, ..self }
    }

    /// For a package that has this name in Fedora, openSUSE and Arch.
    pub const fn on_linux(self, name: &'static str) -> Self {
        self.dnf(name).zypper(name).pacman(name)
    }

    const fn pkg(self, pkg: &'static str) -> Self {
        Self { pkg, ..self }
    }

    pub const fn rootless(self, rootless: Rootless) -> Self {
        Self { rootless, ..self }
    }
}
