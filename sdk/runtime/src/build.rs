//! Between a device's builds and `clcc1`'s requests, for the devices that use that compiler.

use crate::{Binary, BinaryKind, BuildJob, Built, ErrorKind, Result};
use coprthr_abi::binary::{ProgramBinary, Unlinked};
use coprthr_abi::request::{Action, Response, Source};

impl BuildJob<'_> {
    /// Links become [`Action::Link`], which the caller turns into an archive if it was asked to.
    pub fn to_action(&self) -> Result<Action> {
        let source = |text: &[u8]| Source { name: "<source>".into(), text: text.into() };
        Ok(match self {
            Self::Build(text) => Action::Build(source(text)),
            Self::Compile { source: text, headers } => {
                Action::Compile { source: source(text), headers: headers.to_vec() }
            }
            Self::Link(inputs) => Action::Link(inputs.iter().map(unlinked).collect::<Result<_>>()?),
        })
    }
}

impl From<Response> for Built {
    fn from(Response { binary, log, .. }: Response) -> Self {
        let stored =
            |binary| Binary { kind: BinaryKind::of(&binary), bytes: binary.to_bytes().into() };
        Self { binary: binary.map(stored), log }
    }
}

impl BinaryKind {
    pub fn of(binary: &ProgramBinary) -> Self {
        match binary {
            ProgramBinary::Executable(_) | ProgramBinary::PortableC(_) => Self::Executable,
            ProgramBinary::Object(_) => Self::Object,
            ProgramBinary::Library(_) => Self::Library,
        }
    }
}

fn unlinked(binary: &Binary) -> Result<Unlinked> {
    match ProgramBinary::from_bytes(&binary.bytes)? {
        ProgramBinary::Object(unlinked) | ProgramBinary::Library(unlinked) => Ok(unlinked),
        _ => Err(ErrorKind::InvalidOperation.because("an executable cannot be linked again")),
    }
}
