//! Source to portable C, through `clcc1`; and that to machine code, through GCC. No chip is needed.

mod link;
mod toolchain;

pub use toolchain::Toolchain;

use crate::binary::Program;
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::portable::{Coprocessor, PortableC};
use coprthr_abi::request::{Action, Source};
use coprthr_compiler_client::options::Options;
use coprthr_runtime::{Binary, BinaryKind, Built};
use std::collections::BTreeSet;
use std::fmt::Write;

const EXTRAS: &str = include_str!("../../include/e32_opencl_ext.h");

/// Every failure, even a missing compiler, is a build without a binary and with a log.
pub fn build(action: Action, options: &Options) -> Built {
    let headers = vec![Source { name: "e32_opencl_ext.h".into(), text: EXTRAS.into() }];
    let response =
        coprthr_compiler_client::translate(Coprocessor::Epiphany, action, headers, options);
    let Some(ProgramBinary::PortableC(c)) = &response.binary else { return response.into() };
    match Toolchain::find().and_then(|toolchain| link::program(c, &toolchain)) {
        Ok(program) => {
            let binary = Binary { kind: BinaryKind::Executable, bytes: program.to_bytes().into() };
            Built { binary: Some(binary), log: response.log + &remarks(c, &program) }
        }
        Err(reason) => Built { binary: None, log: format!("{}error: {reason}\n", response.log) },
    }
}

fn remarks(c: &PortableC, program: &Program) -> String {
    let mut log = String::new();
    if c.has_c_rules && c.global_bytes > link::MAX_CORE_VARIABLE_BYTES {
        let _ = writeln!(
            log,
            "warning: the program's variables take {} bytes, and a core has room for {}; \
             all cores will share one copy of them",
            c.global_bytes,
            link::MAX_CORE_VARIABLE_BYTES,
        );
    }
    let mut told = BTreeSet::new();
    let too_large = program.all_kernels().filter(|kernel| !kernel.runs_in_core());
    for kernel in too_large.filter(|kernel| told.insert(&kernel.info.name)) {
        let bytes = program.images[kernel.image as usize].shared_bytes();
        let _ = writeln!(
            log,
            "warning: kernel `{}` takes {bytes} bytes, and a core has room for {}; \
             it will run from shared memory, which is far slower on a board",
            kernel.info.name,
            link::LATEST_CODE_END.saturating_sub(program.images[kernel.image as usize].local_end()),
        );
    }
    log
}
