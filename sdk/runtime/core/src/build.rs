//! Between a device's builds and `clcc1`'s requests, for the devices that use that compiler.

use crate::{Binary, BinaryKind, BuildJob, Built, ErrorKind, Result, require};
use coprthr_abi::binary::{ProgramBinary, Unlinked};
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::{Action, Response, Source};
use coprthr_compiler_client::options::{self, Options};

impl BuildJob<'_> {
    /// What the job asks of the compiler, with this string of options.
    pub fn to_request(&self, options: &str) -> Result<(Action, Options)> {
        let options = options::parse(options)
            .map_err(|error| ErrorKind::InvalidOptions.because(error.to_string()))?;
        require!(
            options.create_library || !options.enable_link_options,
            InvalidOptions,
            "`-enable-link-options` needs `-create-library`"
        );
        require!(
            !options.create_library || matches!(self, Self::Link(_)),
            InvalidOptions,
            "`-create-library` is an option of the linker"
        );
        let source = |text: &[u8]| Source {
            name: coprthr_compiler_client::UNNAMED_SOURCE.into(),
            text: text.into(),
        };
        let action = match self {
            Self::Build(text) => Action::Build(source(text)),
            Self::Compile { source: text, headers } => {
                Action::Compile { source: source(text), headers: headers.to_vec() }
            }
            Self::Link(inputs) => {
                let inputs = inputs.iter().map(unlinked).collect::<Result<_>>()?;
                if options.create_library { Action::Archive(inputs) } else { Action::Link(inputs) }
            }
        };
        Ok((action, options))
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
            ProgramBinary::Object(_) => Self::Object,
            ProgramBinary::Library(_) => Self::Library,
            _ => Self::Executable,
        }
    }

    /// `None` unless it is an object or a library for this co-processor.
    pub fn of_unlinked(bytes: &[u8], coprocessor: Coprocessor) -> Option<Self> {
        let binary = ProgramBinary::from_bytes(bytes).ok()?;
        let (ProgramBinary::Object(code) | ProgramBinary::Library(code)) = &binary else {
            return None;
        };
        (code.arch == coprocessor.layout_twin().arch).then(|| Self::of(&binary))
    }
}

fn unlinked(binary: &Binary) -> Result<Unlinked> {
    match ProgramBinary::from_bytes(&binary.bytes)? {
        ProgramBinary::Object(unlinked) | ProgramBinary::Library(unlinked) => Ok(unlinked),
        _ => Err(ErrorKind::InvalidOperation.because("an executable cannot be linked again")),
    }
}
