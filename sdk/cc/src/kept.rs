//! `COPRTHR_TMP`: each compilation leaves its files in a folder of its own.

use crate::settings;
use coprthr_abi::request::{Request, Response};
use coprthr_base::clmesg;
use std::path::{Path, PathBuf};

/// How the name of each such folder starts.
pub const PREFIX: &str = "xcl";

/// A new folder that nobody will remove, if the variable is set.
pub fn folder() -> Option<PathBuf> {
    let parent = settings::path("COPRTHR_TMP")?;
    match tempfile::Builder::new().prefix(PREFIX).tempdir_in(&parent) {
        Ok(folder) => {
            clmesg!(Info, "compiling in {}", folder.path().display());
            Some(folder.keep())
        }
        Err(error) => {
            clmesg!(Warning, "COPRTHR_TMP must name a writable folder; nothing is kept: {error}");
            None
        }
    }
}

/// Adds what went in, and the log, to the stages that the compiler wrote.
pub(crate) fn store(folder: &Path, request: &Request, response: &Response) {
    let options = format!("{:#?}\n{:#?}\n", request.options, request.targets);
    let source =
        request.action.sources().into_iter().next().map(|source| ("kernel.cl", &source.text[..]));
    let texts = [("options", options.as_bytes()), ("log", response.log.as_bytes())];
    for (name, bytes) in texts.into_iter().chain(source) {
        if let Err(error) = std::fs::write(folder.join(name), bytes) {
            clmesg!(Warning, "cannot write {name} in {}: {error}", folder.display());
        }
    }
}
