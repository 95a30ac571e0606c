//! `clcc1`, the kernel compiler. It reads one request on standard input and writes one response;
//! `coprthr_abi::request` has the details. Libraries and `clcc` run it, and users need not.

mod aliasing;
mod assume;
mod backend;
mod builtins;
mod check;
mod clang;
mod codegen;
mod confine;
mod cores;
mod debug;
mod driver;
mod emit;
mod error;
mod fallback;
mod frontend;
mod helpers;
mod lengths;
mod llvm;
mod local;
mod loops;
mod maths;
mod opcodes;
mod polling;
mod prelink;
mod prepare;
mod read;
mod row_walks;
mod separate;
mod signature;
mod spirv;
mod stages;
mod sub_groups;
mod threads;
mod workers;

use coprthr_abi::request::{REQUEST, RESPONSE};
use error::{Error, ProgramError, Result};
use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::args().len() > 1 || io::stdin().is_terminal() {
        println!(
            "clcc1 {}: the compiler stage behind clcc and clBuildProgram. Run clcc instead.",
            env!("CARGO_PKG_VERSION")
        );
        return ExitCode::SUCCESS;
    }
    // A host that ignores this signal passes that on, and then no child can be waited for.
    #[cfg(unix)]
    // SAFETY: no other thread exists yet, and the default disposition runs no code of ours.
    unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
    confine::run(|| serve().map_err(|error| eprintln!("clcc1: {error}")).is_ok())
}

fn serve() -> Result<(), Box<dyn std::error::Error>> {
    let mut input = vec![];
    io::stdin().read_to_end(&mut input)?;
    let response = driver::run(&REQUEST.decode(&input)?);
    llvm::load();
    let mut output = io::stdout();
    output.write_all(&RESPONSE.encode(&response))?;
    Ok(output.flush()?)
}
