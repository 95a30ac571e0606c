//! LLVM's part after widening: a light clean-up, then machine code.

use crate::Result;
use crate::llvm::{self, FileType, Module, TargetMachine};
use crate::stages::{Stages, dump};
use coprthr_abi::target::{Arch, Simd, System, Target};

/// `instcombine` is left out: it has run before widening, and would undo our form of masks.
const CLEAN_UP: &str = "function(lower-expect, mem2reg, early-cse, jump-threading, simplifycfg, loop-mssa(licm), loop(indvars), early-cse, adce, simplifycfg)";
const LEAST_CLEAN_UP: &str = "function(lower-expect, mem2reg)";
/// Puts vectors such as `float4` together again in kernels that were not widened.
const REJOIN_VECTORS: &str =
    "function(instcombine<no-verify-fixpoint>, slp-vectorizer, instcombine<no-verify-fixpoint>)";

/// The scheduler compares the memory accesses of a block in pairs, and a wide step has hundreds.
const BOUND_SCHEDULING: &str = "-dag-maps-huge-region=64";
/// LLVM 19 clears an undefined `ymm` operand to break a dependency, even if its low half is in use.
const KEEP_UNDEFINED_REGISTERS: &str = "-undef-reg-clearance=0";
/// Otherwise LLVM verifies bitcode with line tables as it reads it, and ends the process over what
/// an earlier clang may have stored, such as a kernel's call of another.
const READ_WITHOUT_VERIFYING: &str = "-disable-auto-upgrade-debug-info";

/// How much work LLVM puts in.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Least,
    Usual,
    /// For a module with a kernel that was not widened.
    RejoiningVectors,
}

/// This must be done before a second thread uses LLVM, and before an object is read.
pub fn set_options() {
    llvm::set_options(
        &[BOUND_SCHEDULING, KEEP_UNDEFINED_REGISTERS, READ_WITHOUT_VERIFYING].join(" "),
    );
}

/// An ELF object for every system; it only carries the code to the prelinker.
pub fn object_file(
    module: &Module,
    target: Target,
    has_byte_dots: bool,
    effort: Effort,
    stages: &mut Stages,
) -> Result<Vec<u8>> {
    let machine = target_machine(target, has_byte_dots, effort)?;
    set_options();
    machine.adopt(module);
    stages.finish("emit", &[]);
    if stages.verifies {
        module.verify()?;
        stages.finish("verify", &[]);
    }
    llvm::run_passes(
        module,
        if effort == Effort::Least { LEAST_CLEAN_UP } else { CLEAN_UP },
        Some(&machine),
    );
    if effort == Effort::RejoiningVectors {
        llvm::run_passes(module, REJOIN_VECTORS, Some(&machine));
    }
    stages.finish("clean up", &[]);
    dump("native", || module.to_string());
    dump("s", || {
        let text = machine.generate(&module.clone(), FileType::LLVMAssemblyFile);
        String::from_utf8_lossy(&text.unwrap_or_default()).into()
    });
    let object = machine.generate(module, FileType::LLVMObjectFile);
    stages.finish("machine code", &[]);
    object
}

fn target_machine(target: Target, has_byte_dots: bool, effort: Effort) -> Result<TargetMachine> {
    let x86 = match target.simd {
        Simd::Avx512 => ("x86-64-v4", "-prefer-256-bit"),
        Simd::KnightsLanding => ("knl", ""),
        Simd::Avx2 => ("x86-64-v3", "+fast-gather"),
        _ => ("x86-64", ""),
    };
    let (name, (cpu, features)) = match (target.arch, target.system) {
        (Arch::X86_64, _) => ("x86_64-unknown-linux-gnu", x86),
        (Arch::I686, _) => ("i686-unknown-linux-gnu", x86),
        (Arch::Aarch64, _) => ("aarch64-unknown-linux-gnu", ("generic", "+neon,+reserve-x18")),
        (Arch::Armv7, System::Android) => {
            ("armv7-unknown-linux-gnueabi", ("generic", "+neon,+vfp3"))
        }
        (Arch::Armv7, _) => ("armv7-unknown-linux-gnueabihf", ("generic", "+neon,+vfp3")),
    };
    let byte_dots = match target.simd {
        _ if !has_byte_dots => "",
        Simd::Neon => ",+dotprod",
        Simd::Avx512 => ",+avx512vnni",
        _ => ",+avxvnni",
    };
    TargetMachine::new(
        target.arch,
        name,
        cpu,
        &format!("{features}{byte_dots}"),
        effort != Effort::Least,
    )
}
