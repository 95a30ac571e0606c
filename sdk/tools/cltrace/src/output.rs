//! A file that the user named for the lines, the summary or the timeline.

use anyhow::{Context, Result, anyhow, ensure};
use coprthr_support::trust::is_planted_by_another_user;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

pub struct Output {
    path: PathBuf,
    file: File,
}

impl Output {
    /// Starts a file anew, and links it into the session for the traced processes to append to.
    pub fn create(path: &Path, link: &Path) -> Result<Self> {
        let open = || {
            // Their link could lead to any file of ours, and their FIFO may never be read.
            let is_planted = |facts: std::fs::Metadata| {
                !facts.is_file() && is_planted_by_another_user(path, &facts)
            };
            ensure!(!path.symlink_metadata().is_ok_and(is_planted), "it is another user's");
            // The first stays open until the second is, or the reader of a pipe would see its end.
            let _emptied = File::create(path)?;
            let file = File::options().append(true).open(path)?;
            symlink(std::path::absolute(path)?, link)?;
            Ok(Self { path: path.into(), file })
        };
        open().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        let identity = |output: &Self| {
            let facts = output.file.metadata().ok().filter(|facts| facts.is_file())?;
            Some((facts.dev(), facts.ino()))
        };
        self.path == other.path || identity(self).is_some_and(|own| Some(own) == identity(other))
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes()).map_err(|error| self.give_up(&error))
    }

    /// Moves the file aside, so that neither a reader nor make takes it for whole.
    pub fn give_up(&self, cause: &io::Error) -> anyhow::Error {
        let (shown, aside) = (self.path.display(), self.path.with_added_extension("partial"));
        let is_file = self.path.symlink_metadata().is_ok_and(|facts| facts.is_file());
        if is_file && std::fs::rename(&self.path, &aside).is_ok() {
            anyhow!("cannot write {shown}: {cause}; what was written is in {}", aside.display())
        } else {
            anyhow!("cannot write {shown}: {cause}")
        }
    }
}
