//! Loading what `clcc1` made.

use crate::code::Code;
use crate::kernel::CpuKernel;
use crate::memory;
use coprthr_abi::binary::{KernelImage, ProgramBinary, Unlinked};
use coprthr_abi::call::MAX_GROUP_ITEMS;
use coprthr_abi::target::Target;
use coprthr_runtime::{BinaryKind, Error, ErrorKind, Executable, ExecutableInfo, Result, require};
use coprthr_runtime_image::Findings;
use std::sync::{Arc, OnceLock};

/// The most private memory that one work-group may have.
const MAX_PRIVATE_BYTES: u64 = if usize::BITS == 64 { 1 << 30 } else { 128 << 20 };

pub struct CpuExecutable {
    pub kernels: Vec<Arc<CpuKernel>>,
    /// For each kernel, if checks are on or the binary has them.
    pub findings: Vec<Findings>,
    info: ExecutableInfo,
    /// `None` if the binary that was loaded has all the code.
    completed_binary: Option<OnceLock<Arc<[u8]>>>,
}

pub fn inspect(bytes: &[u8]) -> Result<BinaryKind> {
    let (binary, host) = (ProgramBinary::from_bytes(bytes)?, Target::host());
    match &binary {
        ProgramBinary::Object(Unlinked { arch, .. })
        | ProgramBinary::Library(Unlinked { arch, .. }) => {
            require!(
                *arch == host.arch,
                InvalidBinary,
                "the binary was compiled for {arch:?}; compile it again"
            );
        }
        ProgramBinary::Separate(kernels) => {
            if !kernels
                .iter()
                .all(|kernel| kernel.general.is_some() && host.runs(kernel.source.target))
            {
                return Err(no_code());
            }
        }
        _ => _ = best_image(&binary)?,
    }
    Ok(BinaryKind::of(&binary))
}

impl CpuExecutable {
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let (kernels, infos, global_bytes): (Vec<_>, Vec<_>, _) =
            match ProgramBinary::from_bytes(bytes)? {
                ProgramBinary::Separate(kernels) => {
                    let infos = kernels.iter().map(|kernel| kernel.source.info.clone()).collect();
                    (kernels.into_iter().map(CpuKernel::separate).collect::<Result<_>>()?, infos, 0)
                }
                whole => {
                    let image = best_image(&whole)?;
                    let infos = image.kernels.iter().map(|kernel| kernel.info.clone()).collect();
                    let kernels = Code::of_each_kernel(image)?.into_iter().map(CpuKernel::whole);
                    (kernels.collect(), infos, image.data_bytes as usize)
                }
            };
        let is_watched =
            coprthr_support::check::is_on() || infos.iter().any(|kernel| kernel.is_checked);
        let private_bytes = MAX_PRIVATE_BYTES.min(memory::scratch_budget() as u64);
        let watched = infos.iter().filter(|_| is_watched);
        Ok(Self {
            findings: watched.map(|kernel| Findings::new(&kernel.name)).collect(),
            completed_binary: kernels.iter().any(|kernel| !kernel.has_code()).then(OnceLock::new),
            kernels,
            info: ExecutableInfo::new(infos, global_bytes, private_bytes, MAX_GROUP_ITEMS),
        })
    }
}

impl Executable for CpuExecutable {
    fn info(&self) -> &ExecutableInfo {
        &self.info
    }

    fn expect_launch(&self, kernel: usize) {
        self.kernels[kernel].expect_launch();
    }

    fn make_ready(&self, kernel: usize) -> Result<()> {
        self.kernels[kernel].general().map(drop)
    }

    fn completed_binary(&self) -> Result<Option<Arc<[u8]>>> {
        let Some(completed) = &self.completed_binary else { return Ok(None) };
        if completed.get().is_none() {
            CpuKernel::complete(&Vec::from_iter(self.kernels.iter().map(|kernel| &**kernel)))?;
        }
        let encode = || {
            ProgramBinary::Separate(
                self.kernels.iter().filter_map(|kernel| kernel.stored()).collect(),
            )
            .to_bytes()
        };
        Ok(Some(completed.get_or_init(|| encode().into()).clone()))
    }
}

fn best_image(binary: &ProgramBinary) -> Result<&KernelImage> {
    binary.best_image(Target::host()).ok_or_else(no_code)
}

fn no_code() -> Error {
    ErrorKind::InvalidBinary.because(format!(
        "the binary has no code for this machine ({:?}); build it here, or with -coprthr-portable",
        Target::host()
    ))
}
