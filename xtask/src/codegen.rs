//! `codegen`: the parts of the documents that come from xtask's tables.

use crate::options::reference;
use crate::{files, workspace};
use anyhow::{Context, Result};

const BEGIN: &str = "<!-- begin: written by `cargo xtask codegen` -->\n";
const END: &str = "<!-- end -->";

pub fn run() -> Result<()> {
    files::update(&workspace::root().join("INSTALL.md"), install_guide()?.1.as_bytes(), 0o644)
}

/// INSTALL.md as it is, and as it should be.
fn install_guide() -> Result<(String, String)> {
    let old = files::read_text(&workspace::root().join("INSTALL.md"))?;
    let parts =
        old.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
    let (before, after) =
        parts.context("INSTALL.md has lost the marks around its option tables")?;
    let new = format!("{before}{BEGIN}\n{}{END}{after}", reference::markdown());
    Ok((old, new))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_install_guide_lists_the_options_as_they_are() {
        let (old, new) = super::install_guide().unwrap();
        assert!(old == new, "INSTALL.md is out of date; run `cargo xtask codegen`");
    }
}
