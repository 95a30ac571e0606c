//! Programs: portable C, built into a shared library for the card.

use crate::protocol::Request;
use crate::session::Session;
use crate::toolchain;
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::call::MAX_GROUP_ITEMS;
use coprthr_abi::envelope::Format;
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::request::Action;
use coprthr_compiler_client::options::Options;
use coprthr_runtime::{Binary, BinaryKind, Built, Executable, ExecutableInfo, Result, require};
use coprthr_support::sync::lock;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex};

const FORMAT: Format = Format { name: "Knights Corner program", magic: *b"CPRTHMIC", version: 1 };
/// The most private memory of one work-group. A card runs over 200 of them at once.
const MAX_PRIVATE_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Stored {
    kernels: Vec<KernelInfo>,
    global_bytes: u64,
    #[serde(with = "serde_bytes")]
    library: Vec<u8>,
}

/// It goes to the card at its first launch, so that building needs no connection.
pub struct MicExecutable {
    info: ExecutableInfo,
    library: Vec<u8>,
    loaded: Mutex<Option<(Arc<Session>, u64)>>,
}

/// Needs no card.
pub fn build(action: Action, options: &Options) -> Built {
    let response =
        coprthr_compiler_client::translate(Coprocessor::KnightsCorner, action, vec![], options);
    let Some(ProgramBinary::PortableC(program)) = response.binary else { return response.into() };
    let compiled = toolchain::kernels(&program.source).unwrap_or_else(|error| {
        toolchain::Compiled { file: None, log: format!("error: {error}\n") }
    });
    let binary = compiled.file.map(|library| {
        let stored =
            Stored { kernels: program.kernels, global_bytes: program.global_bytes, library };
        Binary { kind: BinaryKind::Executable, bytes: FORMAT.encode(&stored).into() }
    });
    Built { binary, log: response.log + &compiled.log }
}

/// `None` if the binary is not for a card at all.
pub fn kernel_names(binary: &[u8]) -> Option<Result<Vec<String>>> {
    let names = |stored: Stored| stored.kernels.into_iter().map(|kernel| kernel.name).collect();
    binary.starts_with(&FORMAT.magic).then(|| decode(binary).map(names))
}

pub fn inspect(binary: &[u8]) -> Result<BinaryKind> {
    let unlinked = BinaryKind::of_unlinked(binary, Coprocessor::KnightsCorner);
    unlinked.map_or_else(|| decode(binary).map(|_| BinaryKind::Executable), Ok)
}

fn decode(binary: &[u8]) -> Result<Stored> {
    let stored: Stored = FORMAT.decode(binary)?;
    let is_sound = stored.kernels.iter().all(|kernel| kernel.has_sound_arguments(8));
    require!(is_sound, InvalidBinary, "the binary is damaged; build it again");
    Ok(stored)
}

impl MicExecutable {
    pub fn new(binary: &[u8]) -> Result<Self> {
        let Stored { kernels, global_bytes, library } = decode(binary)?;
        let info =
            ExecutableInfo::new(kernels, global_bytes as usize, MAX_PRIVATE_BYTES, MAX_GROUP_ITEMS);
        Ok(Self { info, library, loaded: Mutex::default() })
    }

    /// The library's handle on the card.
    pub fn handle(&self, session: &Arc<Session>) -> Result<u64> {
        let mut loaded = lock(&self.loaded);
        if let Some((_, handle)) = *loaded {
            return Ok(handle);
        }
        let handle = session.ask(Request::Load, &[], &self.library)?.value;
        *loaded = Some((session.clone(), handle));
        Ok(handle)
    }
}

impl Executable for MicExecutable {
    fn info(&self) -> &ExecutableInfo {
        &self.info
    }
}

impl Drop for MicExecutable {
    fn drop(&mut self) {
        if let Some((session, handle)) = &*lock(&self.loaded) {
            session.tell(Request::Unload, *handle);
        }
    }
}
