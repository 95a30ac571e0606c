//! tar and gzip, with nothing in them that differs from one machine or run to the next.

use crate::stage::{Content, Entry};
use anyhow::Result;
use flate2::{Compression, GzBuilder};
use std::io::Write;
use std::path::Path;
use tar::{EntryType, Header};

pub struct Tar {
    builder: tar::Builder<Vec<u8>>,
    time: u64,
    group: &'static str,
}

impl Tar {
    /// Everything belongs to root and `group`.
    pub fn new(time: u64, group: &'static str) -> Self {
        Self { builder: tar::Builder::new(Vec::new()), time, group }
    }

    pub fn folder(&mut self, name: &str) -> Result<()> {
        self.append(&format!("{name}/"), EntryType::Directory, 0o755, None, &[])
    }

    pub fn file(&mut self, name: &str, mode: u32, bytes: &[u8]) -> Result<()> {
        self.append(name, EntryType::Regular, mode, None, bytes)
    }

    pub fn entry(&mut self, name: &str, entry: &Entry) -> Result<()> {
        match &entry.content {
            Content::File(bytes) => self.file(name, entry.mode(), bytes),
            Content::Link(target) => {
                self.append(name, EntryType::Symlink, 0o777, Some(target), &[])
            }
        }
    }

    /// The entries and their folders, with `root` in place of the leading `/`.
    pub fn tree(&mut self, root: &str, entries: &[Entry]) -> Result<()> {
        let name =
            |path: &Path| format!("{root}{}", path.to_string_lossy().trim_start_matches('/'));
        super::folders(entries).iter().try_for_each(|folder| self.folder(&name(folder)))?;
        // Links come last, so that none is ever unpacked before its target.
        let (links, files): (Vec<_>, Vec<_>) =
            entries.iter().partition(|entry| matches!(entry.content, Content::Link(_)));
        files.into_iter().chain(links).try_for_each(|entry| self.entry(&name(&entry.path), entry))
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.builder.into_inner()?)
    }

    pub fn compressed(self) -> Result<Vec<u8>> {
        compress(&self.bytes()?, Compression::default())
    }

    /// The name goes in as it is: deb wants `./` in front and FreeBSD `/`, which `set_path` drops.
    fn append(
        &mut self,
        name: &str,
        kind: EntryType,
        mode: u32,
        link: Option<&str>,
        bytes: &[u8],
    ) -> Result<()> {
        let mut header = Header::new_gnu();
        let room = header.as_old().name.len();
        if name.len() > room {
            let long_name = format!("{name}\0");
            self.append(
                "././@LongLink",
                EntryType::GNULongName,
                0o644,
                None,
                long_name.as_bytes(),
            )?;
        }
        let kept = name.len().min(room);
        header.as_old_mut().name[..kept].copy_from_slice(&name.as_bytes()[..kept]);
        if let Some(target) = link {
            header.set_link_name(target)?;
        }
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(bytes.len() as u64);
        header.set_mtime(self.time);
        header.set_uid(0);
        header.set_gid(0);
        header.set_username("root")?;
        header.set_groupname(self.group)?;
        header.set_cksum();
        Ok(self.builder.append(&header, bytes)?)
    }
}

/// At the level that Debian demands for documents, which is too slow for whole archives.
pub fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    compress(bytes, Compression::best())
}

fn compress(bytes: &[u8], level: Compression) -> Result<Vec<u8>> {
    let mut encoder = GzBuilder::new().write(Vec::new(), level);
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

/// Systems keep manual pages compressed.
pub fn compress_below(folder: &Path, entries: &mut [Entry]) -> Result<()> {
    for entry in entries.iter_mut().filter(|entry| entry.path.starts_with(folder)) {
        entry.path.add_extension("gz");
        match &mut entry.content {
            Content::File(bytes) => *bytes = gzip(bytes)?,
            Content::Link(target) => target.push_str(".gz"),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_stored_as_given_however_long() {
        let names = ["./usr/é".to_owned(), format!("/{}", "long/".repeat(40)) + "file"];
        let mut tar = Tar::new(7, "wheel");
        names.iter().for_each(|name| tar.file(name, 0o644, b"x").unwrap());
        let bytes = tar.compressed().unwrap();
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&bytes[..]));
        let read = |entry: std::io::Result<tar::Entry<_>>| {
            String::from_utf8(entry.unwrap().path_bytes().into()).unwrap()
        };
        assert_eq!(archive.entries().unwrap().map(read).collect::<Vec<_>>(), names);
    }
}
