//! Settings from `cargo xtask configure`, which reach the build as `COPRTHR_CFG_*` variables.
//! A plain `cargo build` gets the defaults.

macro_rules! text {
    ($name:literal, $default:literal) => {
        match option_env!(concat!("COPRTHR_CFG_", $name)) {
            Some(value) => value,
            None => $default,
        }
    };
}

macro_rules! number {
    ($name:literal, $default:literal) => {
        match u32::from_str_radix(text!($name, $default), 10) {
            Ok(value) => value,
            Err(_) => panic!(concat!("COPRTHR_CFG_", $name, " must be a number")),
        }
    };
}

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// `--enable-wfv`
pub const VECTORISE: bool = number!("WFV", "1") != 0;
/// `--enable-wfv-split`
pub const SPLIT_ACCESSES: bool = number!("WFV_SPLIT", "0") != 0;
/// `--enable-profiling`: STDCL's queues always record event times.
pub const PROFILING: bool = number!("PROFILING", "0") != 0;
/// `--enable-libocl-hook`
pub const HOOKS: bool = number!("HOOKS", "1") != 0;
/// The version of the clang that compiled the built-in functions.
pub const BUILT_WITH_LLVM: u32 = number!("BUILT_WITH_LLVM", "0");
/// `--with-threads`; 0 is one for each core.
pub const THREADS: u32 = number!("THREADS", "0");
/// How many message levels are compiled in, from level 0; 0 is `--enable-silent`.
pub const MESSAGE_LEVELS: u32 = number!("MESSAGE_LEVELS", "8");
/// `--with-default-clmesg-level`
pub const DEFAULT_MESSAGE_LEVEL: u32 = number!("DEFAULT_MESSAGE_LEVEL", "4");
/// `--with-opencl-platform`: STDCL's preference, as a comma list.
pub const PLATFORMS: &str = text!("PLATFORMS", "amdapp,nvidia,coprthr,intel");
/// `--with-opencl-icd-path`
pub const ICD_DIR: &str = text!("ICD_DIR", "/etc/OpenCL/vendors");
/// `--with-epiphany-link` if `--enable-epiphany` was given, and otherwise `off`.
pub const EPIPHANY: &str = text!("EPIPHANY", "off");
/// `--with-esdk`
pub const ESDK: &str = text!("ESDK", "");
/// The C compiler for Epiphany that configure found, in an SDK that is installed where it was built.
pub const EPIPHANY_CC: &str = text!("EPIPHANY_CC", "");
/// `--enable-mic-cross-compile`
pub const MIC: bool = number!("MIC", "0") != 0;
/// `--with-lib-mic`
pub const MIC_LIB_DIR: &str = text!("MIC_LIB_DIR", "");

pub const PREFIX: &str = text!("PREFIX", "/usr/local/browndeer");
/// These three are relative to the prefix, unless they were configured outside it.
pub const BIN_DIR: &str = text!("BIN_DIR", "bin");
pub const LIB_DIR: &str = text!("LIB_DIR", "lib");
pub const INCLUDE_DIR: &str = text!("INCLUDE_DIR", "include");
/// Where else a package of this same build may put the libraries, as a colon list.
pub const OTHER_LIB_DIRS: &str = text!("OTHER_LIB_DIRS", "");
