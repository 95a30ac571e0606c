//! Passes, and machine code for a target.

use super::module::contents;
use super::sys::core::LLVMSetTarget;
use super::sys::error::LLVMGetErrorMessage;
use super::sys::support::LLVMParseCommandLineOptions;
use super::sys::target::*;
use super::sys::target_machine::*;
use super::sys::transforms::pass_builder::{LLVMCreatePassBuilderOptions, LLVMRunPasses};
use super::{Module, c_string, c_text, ffi, non_null, take_errors};
use crate::{Error, Result};
use coprthr_abi::target::Arch;
use std::ptr::null_mut;

pub use super::sys::target_machine::LLVMCodeGenFileType as FileType;

pub struct TargetMachine {
    raw: LLVMTargetMachineRef,
    triple: &'static str,
}

impl TargetMachine {
    pub fn new(
        arch: Arch,
        triple: &'static str,
        cpu: &str,
        features: &str,
        optimises: bool,
    ) -> Result<Self> {
        static REGISTRY: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _alone = coprthr_support::sync::lock(&REGISTRY);
        macro_rules! start {
            ($($function:ident)*) => {{ $(ffi!($function());)* }};
        }
        match arch {
            Arch::X86_64 | Arch::I686 => start!(LLVMInitializeX86TargetInfo LLVMInitializeX86Target
                LLVMInitializeX86TargetMC LLVMInitializeX86AsmPrinter),
            Arch::Aarch64 => start!(LLVMInitializeAArch64TargetInfo LLVMInitializeAArch64Target
                LLVMInitializeAArch64TargetMC LLVMInitializeAArch64AsmPrinter),
            Arch::Armv7 => start!(LLVMInitializeARMTargetInfo LLVMInitializeARMTarget
                LLVMInitializeARMTargetMC LLVMInitializeARMAsmPrinter),
        }
        let texts = [triple, cpu, features].map(c_text);
        let [name, cpu, features] = texts.each_ref().map(|text| text.as_ptr());
        let mut target = null_mut();
        ffi!(LLVMGetTargetFromTriple(name, &mut target, &mut null_mut()));
        let target = non_null(target).ok_or(Error::NoBackEnd(triple))?;
        // On i686 position-independent code costs a register, and the loader can patch addresses.
        let relocation = match arch {
            Arch::I686 => LLVMRelocMode::LLVMRelocStatic,
            _ => LLVMRelocMode::LLVMRelocPIC,
        };
        let level = match optimises {
            true => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            false => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
        };
        let model = LLVMCodeModel::LLVMCodeModelSmall;
        let raw =
            ffi!(LLVMCreateTargetMachine(target, name, cpu, features, level, relocation, model));
        Ok(Self { raw: non_null(raw).ok_or(Error::NoBackEnd(triple))?, triple })
    }

    /// Gives the module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        ffi!(LLVMSetTarget(module.0, c_text(self.triple).as_ptr()));
        let layout = ffi!(LLVMCreateTargetDataLayout(self.raw));
        ffi!(LLVMSetModuleDataLayout(module.0, layout));
    }

    pub fn generate(&self, module: &Module, kind: FileType) -> Result<Vec<u8>> {
        let (raw, mut message, mut buffer) = (self.raw, null_mut(), null_mut());
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(raw, module.0, kind, &mut message, &mut buffer))
            != 0
        {
            return Err(Error::InvalidCode(c_string(message)));
        }
        match take_errors() {
            errors if errors.is_empty() => Ok(contents(buffer)),
            errors => Err(Error::InvalidCode(errors)),
        }
    }
}

/// Sets options that only LLVM's command line reaches. It takes them once.
pub fn set_options(options: &str) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let words = Vec::from_iter(["clcc1"].into_iter().chain(options.split(' ')).map(c_text));
        let words = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
        ffi!(LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()));
    });
}

/// Runs a pipeline that is written as `opt -passes` takes it.
pub fn run_passes(module: &Module, passes: &str, machine: Option<&TargetMachine>) {
    let (options, machine) =
        (ffi!(LLVMCreatePassBuilderOptions()), machine.map_or(null_mut(), |it| it.raw));
    let passes = c_text(&passes.split_whitespace().collect::<String>());
    let error = ffi!(LLVMRunPasses(module.0, passes.as_ptr(), machine, options));
    assert!(error.is_null(), "{}", c_string(ffi!(LLVMGetErrorMessage(error))));
}
