//! The child's side: all that loads a driver or runs the compiler.

mod device;
mod platforms;

pub use device::{Failure, Trial};
pub use platforms::{Listing, Platform, Refusal};

use crate::child::{announce, answer};
use coprthr_abi::request::{Action, Source};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// Libraries are named by `OsString`, which JSON can hold even if it is not Unicode.
#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Answers `Result<Vec<Platform>, Refusal>`.
    ListDriver(OsString),
    /// Loads a loader, and none of its drivers. Answers `Result<String, String>`: its file, or
    /// what the system said.
    OpenLoader(OsString),
    /// Answers `Result<Listing, String>`.
    ListLoader(OsString),
    /// Answers `Result<(), String>`, with the build log.
    Compile,
    /// Answers `Result<(), Failure>`.
    TryDevice { driver: OsString, platform: usize, device: usize, trial: Trial },
}

impl Job {
    pub fn variables(&self) -> &'static [(&'static str, &'static str)] {
        match self {
            // A cached kernel would hide a compiler that has broken since.
            Self::Compile => &[("COPRTHR_CACHE_MB", "0")],
            // libclrpc's warnings say why a server is left out.
            _ => &[("COPRTHR_CLMESG_LEVEL", "4")],
        }
    }
}

pub fn carry_out(job: Job) {
    crash_quietly();
    match job {
        Job::ListDriver(driver) => answer(platforms::of_driver(driver.as_ref())),
        Job::OpenLoader(loader) => answer(platforms::loader_file(loader.as_ref())),
        Job::ListLoader(loader) => answer(platforms::of_loader(loader.as_ref())),
        Job::Compile => answer(compile()),
        Job::TryDevice { driver, platform, device, trial } => {
            let found = platforms::device(driver.as_ref(), platform, device);
            answer(found.ok_or(Failure::Gone).and_then(|device| device::try_out(device, trial)))
        }
    }
}

fn compile() -> Result<(), String> {
    announce("while compiling");
    let source = Source { name: "cldoctor.cl".into(), text: device::SOURCE.into() };
    let response = coprthr_compiler_client::build(Action::Build(source), &Default::default());
    response.binary.map(drop).ok_or(response.log)
}

/// A crash here is a finding, and should leave no core file in the user's folder.
#[cfg(unix)]
fn crash_quietly() {
    // SAFETY: the limit is a valid value.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

/// A crash here is a finding, and must not wait for a click.
#[cfg(windows)]
fn crash_quietly() {
    use windows_sys::Win32::System::Diagnostics::Debug::*;
    // SAFETY: the call has no preconditions.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}
