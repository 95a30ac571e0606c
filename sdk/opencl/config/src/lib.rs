//! The settings of `ocl.conf`, and the file that they come from.

mod installed;
mod keys;
#[cfg(windows)]
mod registry;
mod search;
pub mod sources;
mod syntax;

pub use crate::search::{FILE_VARIABLE, own_prefix};
pub use crate::syntax::Error;
pub use coprthr_support::trust::variable;

use crate::installed::Installed;
use crate::keys::Reading;
use crate::search::{Candidate, Trust, candidates, read};
use coprthr_support::clmesg;
use std::path::{Path, PathBuf};

pub const DEFAULT_PORT: u16 = 2112;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// The `lib` of each entry of `platforms`.
    pub libraries: Vec<PathBuf>,
    pub icd_dirs: Vec<PathBuf>,
    /// Whether the SDK's own platform and the system's follow, as they do with no file.
    pub defaults: bool,
    /// CLRPC servers, if it is enabled.
    pub servers: Vec<Server>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub host: String,
    pub port: u16,
    /// The file that `clrpcd --make-credentials` wrote for clients.
    pub credentials: Option<PathBuf>,
    /// Whether it may be another user's, though it is on loopback and has no credentials.
    pub is_insecure: bool,
}

/// Something wrong with an `ocl.conf`.
#[derive(Debug, PartialEq)]
pub enum Complaint {
    /// The file was passed over, for this reason.
    Ignored(PathBuf, String),
    /// The defaults are used in its place.
    Faulty(Error),
    /// One setting has no effect.
    Idle(Error),
    /// A file in the working directory names something that is not installed.
    Skipped(Error),
}

impl Config {
    /// What a loader does that has no `ocl.conf`.
    pub fn stock() -> Self {
        Self { defaults: true, ..Self::default() }
    }

    /// The first file that exists and is trusted. Without one, or if it is faulty, the defaults.
    pub fn load() -> Self {
        let (config, file) = Self::find(|complaint| match complaint {
            Complaint::Ignored(file, why) => {
                clmesg!(Warning, "{} is ignored: {why}", file.display())
            }
            Complaint::Faulty(error) => {
                clmesg!(Warning, "{error}; using the default platforms instead")
            }
            Complaint::Idle(error) => clmesg!(Warning, "{error}"),
            Complaint::Skipped(error) => {
                clmesg!(Warning, "{error}; if you trust the file, name it in {FILE_VARIABLE}")
            }
        });
        if let Some(file) = file {
            clmesg!(Info, "read {}", file.display());
        }
        config
    }

    /// As [`Self::load`], with the file that was read, and with complaints going to the caller.
    pub fn find(mut complain: impl FnMut(Complaint)) -> (Self, Option<PathBuf>) {
        let (mut config, file) = Self::first_of(&candidates(), &mut complain);
        if variable("COPRTHR_CLRPC").is_some_and(|value| value == "0") {
            config.servers.clear();
        }
        (config, file)
    }

    /// A text that is in no file, and so includes none.
    pub fn parse(text: &str, mut warn: impl FnMut(Error)) -> Result<Self, Error> {
        let tree =
            syntax::parse(Path::new(""), text, &|_| Err(std::io::ErrorKind::NotFound.into()))?;
        let complain = &mut |complaint| {
            if let Complaint::Idle(error) = complaint {
                warn(error);
            }
        };
        Reading { config: Self::default(), installed: None, complain }.take(&tree)
    }

    fn first_of(
        files: &[Candidate],
        complain: &mut dyn FnMut(Complaint),
    ) -> (Self, Option<PathBuf>) {
        let [Candidate { path, trust }, later @ ..] = files else {
            return (Self::stock(), None);
        };
        let text = match read(path, *trust) {
            Ok(text) => text,
            Err(why) => {
                complain(Complaint::Ignored(path.clone(), why.to_string()));
                return Self::first_of(later, complain);
            }
        };
        let installed = (*trust == Trust::Found)
            .then(|| Installed::with(&Self::first_of(&own_of(later), &mut drop).0));
        let mut has_skipped = false;
        let reading = Reading {
            config: Self::default(),
            installed: installed.as_ref(),
            complain: &mut |complaint| {
                has_skipped |= matches!(complaint, Complaint::Skipped(_));
                complain(complaint)
            },
        };
        match syntax::parse(path, &text, &|file| read(file, *trust))
            .and_then(|tree| reading.take(&tree))
        {
            // Nothing is left of it, and the program should still have its platforms.
            Ok(config) if has_skipped && config == Self::default() => {
                Self::first_of(later, complain)
            }
            Ok(config) => (config, Some(path.clone())),
            Err(error) => {
                complain(Complaint::Faulty(error));
                (Self::stock(), Some(path.clone()))
            }
        }
    }
}

fn own_of(files: &[Candidate]) -> Vec<Candidate> {
    files.iter().filter(|file| file.trust != Trust::Found).cloned().collect()
}

impl std::fmt::Display for Server {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') {
            write!(out, "[{host}]:{port}")
        } else {
            write!(out, "{host}:{port}")
        }
    }
}
