//! Why a module cannot be read. The text goes into the build log.

use coprthr_abi::spirv::{FramingError, Instruction};
use spirv::Op;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the SPIR-V module is damaged: {0}")]
    Framing(#[from] FramingError),
    #[error("the SPIR-V module is not valid: {0}")]
    Invalid(String),
    #[error("the SPIR-V module uses {0}, which this compiler does not support")]
    Unsupported(String),
    #[error(
        "the SPIR-V module is for a graphics API; compile it for OpenCL, with the target spirv64"
    )]
    Shader,
    #[error(
        "the SPIR-V module has {found}-bit pointers and the device {wanted}-bit ones; compile it for spirv{wanted}"
    )]
    PointerSize { found: u32, wanted: u32 },
    #[error("the SPIR-V module's constants or decorations expand to too much; use smaller ones")]
    TooLarge,
    #[error("{cause}\n  at byte {byte}, in {instruction}")]
    At { cause: Box<Self>, byte: usize, instruction: String },
}

pub fn invalid(what: impl Into<String>) -> Error {
    Error::Invalid(what.into())
}

pub fn unsupported(what: impl Into<String>) -> Error {
    Error::Unsupported(what.into())
}

impl Error {
    pub(crate) fn at(self, &Instruction { position, opcode, .. }: &Instruction) -> Self {
        let instruction =
            Op::from_u32(opcode).map_or(format!("opcode {opcode}"), |op| format!("Op{op:?}"));
        Self::At { cause: self.into(), byte: 4 * position, instruction }
    }
}
