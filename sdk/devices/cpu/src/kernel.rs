//! A kernel of a loaded program, whose code may still have to be generated.

use crate::background::{Job, NEEDED};
use crate::code::Code;
use crate::launch::History;
use crate::versions::Versions;
use coprthr_abi::version::{KernelSource, SeparateKernel, Version};
use coprthr_compiler_client::versions::generate;
use coprthr_runtime::{ErrorKind, PerProcess, Result};
use coprthr_support::clmesg;
use coprthr_support::sync::lock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

#[derive(Default)]
pub struct CpuKernel {
    pub history: History,
    /// `None` in a program that was built whole.
    pub source: Option<KernelSource>,
    pub versions: Versions,
    /// The general version, as it is generated and as it is loaded.
    generated: OnceLock<Version>,
    general: OnceLock<Code>,
    is_expected: AtomicBool,
    generating: PerProcess<Mutex<()>>,
}

struct Generate(Weak<CpuKernel>);

impl Job for Generate {
    fn run(&self) {
        // A launch tries again, and reports the failure.
        let _ = self.0.upgrade().map(|kernel| CpuKernel::complete(&[&kernel]));
    }
}

impl CpuKernel {
    pub fn whole(code: Code) -> Arc<Self> {
        Arc::new(Self { general: code.into(), ..Self::default() })
    }

    pub fn separate(SeparateKernel { source, general }: SeparateKernel) -> Result<Arc<Self>> {
        let generated = general.map_or_else(OnceLock::new, OnceLock::from);
        let kernel = Self { source: Some(source), generated, ..Self::default() };
        if kernel.has_code() {
            kernel.general()?;
        }
        Ok(Arc::new(kernel))
    }

    pub fn has_code(&self) -> bool {
        self.source.is_none() || self.generated.get().is_some()
    }

    pub fn expect_launch(self: &Arc<Self>) {
        if !self.has_code() && !self.is_expected.swap(true, Relaxed) {
            NEEDED.add(Generate(Arc::downgrade(self)));
        }
    }

    /// Generates it if need be, or waits for the thread that does.
    #[inline]
    pub fn general(&self) -> Result<&Code> {
        self.general.get().map_or_else(|| self.load_general(), Ok)
    }

    /// Generates all that are missing, in one run of the compiler.
    pub fn complete(kernels: &[&Self]) -> Result<()> {
        let _held = Vec::from_iter(kernels.iter().map(|kernel| lock(kernel.generating.get())));
        let missing = Vec::from_iter(kernels.iter().filter(|kernel| !kernel.has_code()));
        let sources = Vec::from_iter(missing.iter().filter_map(|kernel| kernel.source.as_ref()));
        let Some(first) = sources.first() else { return Ok(()) };
        let versions = generate(&sources).map_err(|log| {
            let reason = format!(
                "cannot generate the code of kernel `{}`: {}",
                first.info.name,
                log.trim_end()
            );
            // The build has succeeded, so no log will say this.
            clmesg!(Error, "{reason}");
            ErrorKind::OutOfResources.because(reason)
        })?;
        missing
            .iter()
            .zip(versions)
            .for_each(|(kernel, version)| _ = kernel.generated.set(version));
        Ok(())
    }

    pub fn stored(&self) -> Option<SeparateKernel> {
        self.source
            .clone()
            .map(|source| SeparateKernel { source, general: self.generated.get().cloned() })
    }

    #[cold]
    fn load_general(&self) -> Result<&Code> {
        Self::complete(&[self])?;
        let (source, version) =
            self.source.as_ref().zip(self.generated.get()).expect("it is separate and complete");
        let code = Code::of_version(version, &source.info)?;
        Ok(self.general.get_or_init(|| code))
    }
}
