//! LLVM's part after widening: a light clean-up, then machine code.

use crate::llvm::{self, Module};
use crate::stages::{Stages, dump};
use crate::{Error, Result};
use coprthr_abi::target::{Arch, Simd, System, Target};
use inkwell::OptimizationLevel;
use inkwell::targets::{
    self, CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine, TargetTriple,
};

/// `instcombine` is left out: it has run before widening, and would undo our form of masks.
const CLEAN_UP: &str = "function(lower-expect, mem2reg, early-cse, jump-threading, simplifycfg, loop-mssa(licm), loop(indvars), early-cse, adce, simplifycfg)";
/// Puts vectors such as `float4` together again in kernels that were not widened.
const REJOIN_VECTORS: &str =
    "function(instcombine<no-verify-fixpoint>, slp-vectorizer, instcombine<no-verify-fixpoint>)";

/// The scheduler compares the memory accesses of a block in pairs, and a wide step has hundreds.
const BOUND_SCHEDULING: &str = "-dag-maps-huge-region=64";
/// LLVM 19 clears an undefined `ymm` operand to break a dependency, even if its low half is in use.
const KEEP_UNDEFINED_REGISTERS: &str = "-undef-reg-clearance=0";

/// An ELF object for every system; it only carries the code to the prelinker.
pub fn object_file(
    module: &Module,
    target: Target,
    has_scalar_kernel: bool,
    stages: &mut Stages,
) -> Result<Vec<u8>> {
    let machine = target_machine(target)?;
    llvm::set_options(&[BOUND_SCHEDULING, KEEP_UNDEFINED_REGISTERS].join(" "));
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    stages.finish("emit", &[]);
    if stages.verifies {
        module.verify().map_err(|fault| Error::InvalidCode(fault.to_string()))?;
        stages.finish("verify", &[]);
    }
    llvm::run_passes(module, CLEAN_UP, Some(&machine));
    if has_scalar_kernel {
        llvm::run_passes(module, REJOIN_VECTORS, Some(&machine));
    }
    stages.finish("clean up", &[]);
    let generate = |module: &Module, kind| {
        machine.write_to_memory_buffer(module, kind).map(|buffer| buffer.as_slice().to_vec())
    };
    dump("native", || module.to_string());
    dump("s", || {
        String::from_utf8_lossy(&generate(&module.clone(), FileType::Assembly).unwrap_or_default())
            .into()
    });
    let object = generate(module, FileType::Object);
    stages.finish("machine code", &[]);
    object.map_err(|error| Error::InvalidCode(error.to_string()))
}

fn target_machine(target: Target) -> Result<TargetMachine> {
    let config =
        InitializationConfig { asm_parser: false, disassembler: false, ..Default::default() };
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
    match target.arch {
        Arch::X86_64 | Arch::I686 => targets::Target::initialize_x86(&config),
        Arch::Aarch64 => targets::Target::initialize_aarch64(&config),
        Arch::Armv7 => targets::Target::initialize_arm(&config),
    }
    // On i686 position-independent code costs a register, and the loader can patch addresses.
    let relocation = if target.arch == Arch::I686 { RelocMode::Static } else { RelocMode::PIC };
    let triple = TargetTriple::create(name);
    let backend = targets::Target::from_triple(&triple).map_err(|_| Error::NoBackEnd(name))?;
    let (level, model) = (OptimizationLevel::Default, CodeModel::Small);
    let machine = backend.create_target_machine(&triple, cpu, features, level, relocation, model);
    machine.ok_or(Error::NoBackEnd(name))
}
