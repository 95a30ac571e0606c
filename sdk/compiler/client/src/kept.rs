//! `COPRTHR_TMP`: each compilation leaves its files in a folder of its own.

use coprthr_abi::request::{Request, Response};
use coprthr_support::clmesg;
use coprthr_support::trust::{is_planted_by_another_user, open_regular_in_place, variable};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// How the name of each such folder starts.
pub const PREFIX: &str = "xcl";
/// Holds the folder's name, so a folder that was renamed or copied to be saved is no longer ours.
const MARK: &str = ".coprthr-kept";

/// A new folder that only [`remove_all_in`] will remove, if the variable is set.
pub fn folder() -> Option<PathBuf> {
    match make_in(variable("COPRTHR_TMP")?.as_ref()) {
        Ok(folder) => {
            clmesg!(Info, "compiling in {}", folder.display());
            Some(folder)
        }
        Err(error) => {
            clmesg!(Warning, "COPRTHR_TMP must name a writable folder; nothing is kept: {error}");
            None
        }
    }
}

/// Removes the folders that [`folder`] has made there, and nothing else.
pub fn remove_all_in(parent: &Path) -> io::Result<()> {
    for entry in parent.read_dir()? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name());
        let is_marked = || {
            let mark = open_regular_in_place(&path.join(MARK));
            let mark = mark.and_then(|mark| io::read_to_string(mark.take(256)));
            mark.is_ok_and(|mark| name == *mark)
        };
        let is_own_folder =
            |facts: std::fs::Metadata| facts.is_dir() && !is_planted_by_another_user(&path, &facts);
        if entry.metadata().is_ok_and(is_own_folder) && is_marked() {
            std::fs::remove_dir_all(&path)?;
        }
    }
    Ok(())
}

fn make_in(parent: &Path) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    // What is compiled there is run, so nobody else may write it, whatever the umask.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
    let name = folder.path().file_name().unwrap_or_default();
    std::fs::write(folder.path().join(MARK), name.as_encoded_bytes())?;
    Ok(folder.keep())
}

/// Adds what went in, and the log, to the stages that the compiler wrote.
pub(crate) fn store(folder: &Path, request: &Request, response: &Response) {
    let options = format!("{:#?}\n{:#?}\n", request.options, request.targets);
    let source = request.action.sources().into_iter().next();
    let source = source.map(|source| {
        (if source.is_spirv() { "kernel.spv" } else { "kernel.cl" }, &source.text[..])
    });
    let texts = [("options", options.as_bytes()), ("log", response.log.as_bytes())];
    for (name, bytes) in texts.into_iter().chain(source) {
        if let Err(error) = std::fs::write(folder.join(name), bytes) {
            clmesg!(Warning, "cannot write {name} in {}: {error}", folder.display());
        }
    }
}
