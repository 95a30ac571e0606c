//! Building with `clcc1`, and loading what it made.

use crate::launch::History;
use crate::memory;
use coprthr_abi::binary::{KernelImage, ProgramBinary, Unlinked};
use coprthr_abi::call::MAX_GROUP_ITEMS;
use coprthr_abi::target::Target;
use coprthr_runtime::{BinaryKind, ErrorKind, Executable, ExecutableInfo, Result, require};
use coprthr_runtime_image::{Findings, LoadError, LoadedImage};

/// The most private memory that one work-group may have.
const MAX_PRIVATE_BYTES: u64 = if usize::BITS == 64 { 1 << 30 } else { 128 << 20 };

pub struct CpuExecutable {
    pub image: LoadedImage,
    pub histories: Vec<History>,
    /// For each kernel, if checks are on or the binary has them.
    pub findings: Vec<Findings>,
    info: ExecutableInfo,
}

pub fn inspect(bytes: &[u8]) -> Result<BinaryKind> {
    let binary = ProgramBinary::from_bytes(bytes)?;
    match &binary {
        ProgramBinary::Executable(_) | ProgramBinary::PortableC(_) => _ = best_image(&binary)?,
        ProgramBinary::Object(Unlinked { arch, .. })
        | ProgramBinary::Library(Unlinked { arch, .. }) => {
            require!(
                *arch == Target::host().arch,
                InvalidBinary,
                "the binary was compiled for {arch:?}; compile it again"
            );
        }
    }
    Ok(BinaryKind::of(&binary))
}

impl CpuExecutable {
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let binary = ProgramBinary::from_bytes(bytes)?;
        let image = best_image(&binary)?;
        let kernels: Vec<_> = image.kernels.iter().map(|kernel| kernel.info.clone()).collect();
        let loaded = LoadedImage::load(image).map_err(|error| {
            let kind = match error {
                LoadError::Damaged(_) => ErrorKind::InvalidBinary,
                _ => ErrorKind::BuildFailed,
            };
            kind.because(error.to_string())
        })?;
        let is_watched =
            coprthr_support::check::is_on() || kernels.iter().any(|kernel| kernel.is_checked);
        let private_bytes = MAX_PRIVATE_BYTES.min(memory::scratch_budget() as u64);
        let global_bytes = image.data_bytes as usize;
        let watched = kernels.iter().filter(|_| is_watched);
        Ok(Self {
            findings: watched.map(|kernel| Findings::new(&kernel.name)).collect(),
            image: loaded,
            histories: kernels.iter().map(|_| History::default()).collect(),
            info: ExecutableInfo::new(kernels, global_bytes, private_bytes, MAX_GROUP_ITEMS),
        })
    }
}

impl Executable for CpuExecutable {
    fn info(&self) -> &ExecutableInfo {
        &self.info
    }
}

fn best_image(binary: &ProgramBinary) -> Result<&KernelImage> {
    let host = Target::host();
    binary.best_image(host).ok_or_else(|| {
        ErrorKind::InvalidBinary.because(format!(
            "the binary has no code for this machine ({host:?}); build it here, or with -coprthr-portable"
        ))
    })
}
