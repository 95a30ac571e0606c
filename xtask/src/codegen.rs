//! `codegen`: the parts of the documents that come from xtask's tables.

use crate::options::reference;
use crate::{files, workspace};
use anyhow::{Context, Result};
use std::path::PathBuf;

const BEGIN: &str = "<!-- begin: written by `cargo xtask codegen` -->\n";
const END: &str = "<!-- end -->";

pub fn run() -> Result<()> {
    for (page, text) in pages()? {
        files::update(&page, text.as_bytes(), 0o644)?;
    }
    Ok(())
}

/// Each page that has option tables, as it should be.
fn pages() -> Result<[(PathBuf, String); 2]> {
    let with = |name, tables: String| -> Result<_> {
        let page = workspace::root().join(name);
        let old = files::read_text(&page)?;
        let parts = old
            .split_once(BEGIN)
            .and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
        let (before, after) =
            parts.with_context(|| format!("{name} has lost the marks around its option tables"))?;
        Ok((page, format!("{before}{BEGIN}\n{tables}{END}{after}")))
    };
    let migration = "docs/getting-started/migration.md";
    Ok([
        with("INSTALL.md", reference::markdown(|option| option.is_effective()))?,
        with(migration, reference::markdown(|option| !option.is_effective()))?,
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_the_options_as_they_are() {
        for (page, text) in pages().unwrap() {
            let is_current = files::read_text(&page).unwrap() == text;
            assert!(is_current, "{page:?} is out of date; run `cargo xtask codegen`");
        }
    }
}
