//! Why a program cannot be built. The text goes into the build log.

use crate::llvm::Site;
use coprthr_abi::binary::SEGMENT_ALIGN;
use coprthr_abi::target::Arch;
use coprthr_support::llvm::BASE_HEADER;
use std::io;
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// clang's own diagnostics are in the log already, so this text is left out.
    #[error("the source does not compile")]
    SourceRejected,
    /// The source compiles, but a kernel cannot do what it says.
    #[error(transparent)]
    Program(#[from] ProgramError),
    #[error(transparent)]
    EmitC(#[from] coprthr_emit_c::Error),
    #[error(transparent)]
    Spirv(#[from] coprthr_spirv::Error),
    /// With the words of LLVM's parser or verifier.
    #[error(
        "the SPIR-V module is not valid; spirv-val may say more. In its translation, where %vN_... is the id N: {0}"
    )]
    InvalidSpirv(String),
    #[error("{0}")]
    BadRequest(&'static str),
    #[error("the header name '{0}' must be a relative path without '..'")]
    HeaderName(String),
    #[error("an object for {found:?} cannot be linked for {wanted:?}; compile it again")]
    ForeignObject { found: Arch, wanted: Arch },
    /// With the words of LLVM's linker.
    #[error("{0}")]
    Link(String),

    #[error("{0}")]
    NoClang(String),
    #[error("{} has no {BASE_HEADER}; install clang with its headers", .0.display())]
    NoBaseHeader(PathBuf),
    #[error("cannot run {}: {}", .0.display(), .1)]
    StartClang(PathBuf, io::Error),
    #[error("cannot talk to clang: {0}")]
    TalkToClang(io::Error),
    #[error("cannot make a folder for headers: {0}; set TMPDIR to a writable one")]
    HeaderFolder(io::Error),
    #[error("cannot write the header '{0}': {1}")]
    WriteHeader(String, io::Error),
    #[error(
        "LLVM {0} cannot read the compiled code ({1}); use an LLVM as new as the clang that made it"
    )]
    Bitcode(u32, String),
    #[error("this LLVM cannot generate code for {0}")]
    NoBackEnd(&'static str),

    #[error("the compiler made invalid code: {0}")]
    InvalidCode(String),
    #[error("cannot prelink the kernels: {0}")]
    Prelink(Box<dyn std::error::Error + Send + Sync>),
}

#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error("{0} cannot be used in a kernel")]
    Unsupported(String),
    /// A rule of the language, with its remedy.
    #[error("{0}")]
    Restricted(&'static str),
    #[error("'{0}' is used but not defined")]
    Undefined(String),
    #[error("'{0}' is used with other types than C gives it")]
    Redeclared(String),
    #[error("'{0}' is over 1 GiB; use a buffer")]
    VariableTooLarge(String),
    #[error("'{0}' cannot be aligned to more than {SEGMENT_ALIGN} bytes")]
    Overaligned(String),
    #[error("argument '{argument}' of kernel '{kernel}' is over 1 MiB; pass it in a buffer")]
    ArgumentTooLarge { argument: String, kernel: String },
    #[error(
        "'{0}' is recursive or called through a pointer, so it cannot use work-item functions; pass it the values"
    )]
    QueryOutsideKernel(String),
    #[error(
        "kernel '{0}' has barriers or sub-groups, and jumps into the middle of a loop; remove that jump"
    )]
    Irreducible(String),
    #[error(
        "kernel '{0}' requires sub-groups of {1}; the CPU has 4, 8, 16 and 32, and a co-processor none"
    )]
    SubGroupSize(String, u64),

    #[error("in kernel '{0}': {1}")]
    InKernel(String, Box<Self>),
    #[error("in '{0}', which is recursive or called through a pointer: {1}")]
    InFunction(String, Box<Self>),
    /// With the line, and then each call that led there.
    #[error("{}{}", .0, trace(.1))]
    At(Box<Self>, Vec<Site>),
}

fn trace(sites: &[Site]) -> String {
    let relations = std::iter::once("at").chain(std::iter::repeat("called from"));
    relations.zip(sites).map(|(relation, site)| format!("\n  {relation} {site}")).collect()
}
