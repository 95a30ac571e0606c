//! Why a run of `clcc1` gave no response.

use coprthr_abi::envelope::FormatError;
use coprthr_support::{limits, llvm};
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
#[error("{}", format!("{fault}\n{errors}").trim_end())]
pub struct Failure {
    pub fault: Fault,
    /// The end of what the compiler wrote to standard error.
    pub errors: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the kernel compiler {} is missing; install the SDK's compiler, or set COPRTHR_CLCC1 to its path", .0.display())]
    Missing(PathBuf),
    #[error("cannot run the kernel compiler {}: {}", .0.display(), .1)]
    CannotRun(PathBuf, io::Error),
    #[error(
        "the kernel compiler cannot start without LLVM {}: {}, or compile kernels ahead of time with clcc",
        llvm::in_words(llvm::usable_versions()),
        llvm::HOW_TO_GET
    )]
    NoLlvm,
    #[error("the kernel compiler was stopped after writing {} MiB", super::MAX_OUTPUT_BYTES >> 20)]
    TooMuchOutput,
    #[error("the kernel compiler was stopped after {} s; set COPRTHR_BUILD_TIMEOUT to allow more", .0.as_secs())]
    TimedOut(Duration),
    #[error("the kernel compiler ran out of memory; {}", memory_advice())]
    OutOfMemory,
    /// The signal is the system's only sign of this.
    #[error(
        "the kernel compiler was killed, most likely because the system ran out of memory; {}",
        memory_advice()
    )]
    Killed,
    #[error("the kernel compiler failed ({0})")]
    Crashed(ExitStatus),
    /// It wrote nothing at all, and the host collected its status.
    #[error(
        "the kernel compiler ended without a word, perhaps because it ran out of memory; {}",
        memory_advice()
    )]
    Vanished,
    #[error("the kernel compiler ended without an answer")]
    NoAnswer(Option<ExitStatus>),
    #[error("the kernel compiler gave no usable answer: {0}")]
    BadAnswer(FormatError),
}

impl Fault {
    /// Whether the compiler may have broken down by itself, with the time and memory that it needed.
    pub fn is_crash(&self) -> bool {
        matches!(self, Self::Crashed(_) | Self::Vanished | Self::NoAnswer(None))
    }
}

fn memory_advice() -> String {
    let limit = limits::compiler_memory();
    format!("its limit is {limit}. Allow it more memory, or split the program")
}
