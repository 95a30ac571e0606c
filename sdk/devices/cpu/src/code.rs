//! One loaded version of a kernel.

use coprthr_abi::binary::KernelImage;
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::version::Version;
use coprthr_runtime::{ErrorKind, Result, require};
use coprthr_runtime_image::{Entry, LoadError, LoadedImage};
use std::sync::Arc;

#[derive(Clone)]
pub struct Code {
    image: Arc<LoadedImage>,
    index: usize,
    /// Versions have the same arguments, and differ in their widths and scratch memory.
    pub info: KernelInfo,
    pub lane_dimension: usize,
}

impl Code {
    pub fn of_each_kernel(image: &KernelImage) -> Result<Vec<Self>> {
        let loaded = Arc::new(LoadedImage::load(image).map_err(|error| {
            let kind = match error {
                LoadError::Damaged(_) => ErrorKind::InvalidBinary,
                _ => ErrorKind::BuildFailed,
            };
            kind.because(error.to_string())
        })?);
        let code = |index| Self {
            image: loaded.clone(),
            index,
            info: image.kernels[index].info.clone(),
            lane_dimension: 0,
        };
        Ok((0..image.kernels.len()).map(code).collect())
    }

    /// Launches will lay out their arguments as `described` says.
    pub fn of_version(version: &Version, described: &KernelInfo) -> Result<Self> {
        let agrees = |info: &KernelInfo| {
            info.args == described.args && info.args_bytes == described.args_bytes
        };
        let is_sound = version.info().is_some_and(agrees) && version.lane_dimension < 3;
        require!(
            is_sound,
            InvalidBinary,
            "the code of kernel `{}` is damaged; build it again",
            described.name
        );
        let code = Self::of_each_kernel(&version.image)?.swap_remove(0);
        Ok(Self { lane_dimension: version.lane_dimension.into(), ..code })
    }

    pub fn entry(&self) -> Entry<'_> {
        self.image.entry(self.index)
    }
}
