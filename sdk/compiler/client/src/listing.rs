//! Gives a source that came as text a file, from which a debugger can list it.

use coprthr_abi::request::Source;
use coprthr_support::{clmesg, files};
use sha2::{Digest, Sha256};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// The same for all, so that a breakpoint can be set before the program runs.
const NAME: &str = "kernel.cl";
const MOST_KEPT: usize = 100;

/// Without a cache it only gets the name.
pub fn give_a_file(source: &mut Source) {
    source.name = NAME.into();
    let Some(cache) = crate::cache_folder() else { return };
    let (all, hash) = (cache.join("sources"), format!("{:x}", Sha256::digest(&source.text)));
    let folder = all.join(&hash[..16]);
    match write(&folder, &source.text).and_then(|()| std::path::absolute(folder.join(NAME))) {
        Ok(path) => source.name = path.display().to_string(),
        Err(error) => clmesg!(Info, "cannot keep the source in {}: {error}", folder.display()),
    }
    remove_oldest(&all);
}

fn write(folder: &Path, text: &[u8]) -> io::Result<()> {
    files::check_size_limit(text.len())?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text)?;
    file.persist(folder.join(NAME))?;
    Ok(())
}

fn remove_oldest(all: &Path) {
    let dated = |entry: fs::DirEntry| {
        let facts = entry.metadata().ok().filter(fs::Metadata::is_dir)?;
        Some((facts.modified().ok()?, entry.path()))
    };
    let mut folders =
        Vec::from_iter(fs::read_dir(all).into_iter().flatten().flatten().filter_map(dated));
    folders.sort_unstable();
    for (_, folder) in folders.iter().rev().skip(MOST_KEPT) {
        let _ = fs::remove_file(folder.join(NAME)).and_then(|()| fs::remove_dir(folder));
    }
}
