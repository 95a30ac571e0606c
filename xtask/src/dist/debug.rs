//! What the packages of debug symbols hold.

use super::Made;
use crate::build::Build;
use crate::build::symbols;
use crate::files;
use crate::stage::{Entry, Role};
use anyhow::Result;
use std::path::Path;

/// The build IDs and symbol files of those entries whose symbols the build set apart.
pub(super) fn symbols(build: &Build, entries: &[Entry]) -> Result<(Vec<String>, Vec<Entry>)> {
    let (mut ids, mut found) = (Vec::new(), Vec::new());
    for entry in entries {
        let Some(id) = symbols::build_id(entry.bytes()) else { continue };
        let name = symbols::file_name(&id);
        let built = symbols::folder(build).join(&name);
        if built.exists() {
            let path = Path::new("/usr/lib/debug").join(name);
            found.push(Entry::file(path, files::read(&built)?, entry.package, Role::Data));
            ids.push(id);
        }
    }
    Ok((ids, found))
}

/// Out of the way of `apt install ./*.deb`.
pub(super) fn in_folder(made: Made) -> Made {
    Made { file: format!("debug/{}", made.file), ..made }
}
