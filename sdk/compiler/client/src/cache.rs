//! The kernel cache. Any fault in it, on reading or writing, is a miss.
//!
//! An entry's name is a hash of the request and `clcc1`. Included files are only known after a
//! build, so the entry lists them with their hashes, and they are checked on each hit. So is clang,
//! unless there is none: then the entry is all that the machine has.

use crate::settings;
use crate::statement::statements;
use coprthr_abi::envelope::Format;
use coprthr_abi::request::{
    DUMP_VARIABLE, NO_FALLBACK_VARIABLE, REQUEST, Request, Response, TIME_VARIABLE, VERIFY_VARIABLE,
};
use coprthr_support::{clmesg, config, files, headers, trust};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const ENTRY: Format = Format { name: "kernel cache entry", magic: *b"CPRTHCCH", version: 1 };
const DEFAULT_MEBIBYTES: u32 = 256;
/// Entries are spread over folders by their first hex digit, and each folder is trimmed alone.
const FOLDERS: u64 = 16;
/// Text whose meaning depends on more than the files that were included.
const UNREPEATABLE: [&str; 5] =
    ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "__has_embed"];

type Hash = [u8; 32];
/// What changes when a program is replaced.
type Identity = (PathBuf, u64, SystemTime);

pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

/// The place of one request's entry.
pub struct Slot {
    folder: PathBuf,
    key: String,
    clang: Option<Identity>,
    max_folder_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    clang: Option<Identity>,
    /// `None` is a file that must stay absent, or it would hide one that was included.
    files: Vec<(PathBuf, Option<Hash>)>,
    response: Response,
}

impl Cache {
    pub fn from_settings() -> Option<Self> {
        let size = settings::number("COPRTHR_CACHE_MB", "a number of MiB", |_| true);
        let size = size.inspect_err(|reason| clmesg!(Warning, "{reason}")).ok().flatten();
        let folder = settings::path("COPRTHR_CACHE_DIR")
            .or_else(|| Some(dirs::cache_dir()?.join("coprthr").join("kernels")))?;
        let max_bytes = u64::from(size.unwrap_or(DEFAULT_MEBIBYTES)) << 20;
        (max_bytes > 0).then_some(Self { folder, max_bytes })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `None` if this build must not be cached. `variable` reads the environment.
    pub fn slot(
        &self,
        compiler: &Path,
        clang: Option<&Path>,
        request: &Request,
        variable: impl Fn(&str) -> Option<PathBuf>,
    ) -> Option<Slot> {
        // A hit would dump, verify and time nothing, and checks quote files that no entry lists.
        let is_on = |name| variable(name).is_some_and(|value| value != Path::new("0"));
        let watches_stages = is_on(VERIFY_VARIABLE) || is_on(TIME_VARIABLE);
        if variable(DUMP_VARIABLE).is_some() || watches_stages || request.options.check {
            return None;
        }
        let flags = request.options.clang_flags.iter().map(String::as_bytes);
        let sources = request.action.sources().into_iter();
        let texts = sources.filter(|source| !source.is_spirv()).map(|source| &source.text[..]);
        if texts.chain(flags).any(is_unrepeatable) {
            return None;
        }
        let steering = [NO_FALLBACK_VARIABLE, crate::remote::VARIABLE]
            .into_iter()
            .chain(headers::PATH_VARIABLES);
        let variables = Vec::from_iter(steering.map(variable));
        let circumstances = (config::VERSION, identity(compiler)?, variables);
        let hash = Sha256::new().chain_update(REQUEST.encode(request));
        let key = format!("{:x}", hash.chain_update(format!("{circumstances:?}")).finalize());
        let folder = self.folder.join(&key[..1]);
        let (clang, max_folder_bytes) = (clang.and_then(identity), self.max_bytes / FOLDERS);
        Some(Slot { folder, key, clang, max_folder_bytes })
    }
}

impl Slot {
    pub fn load(&self) -> Option<Response> {
        let path = self.folder.join(&self.key);
        let mut file = trust::open_regular_in_place(&path).ok().filter(is_ours)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let entry: Entry = ENTRY.decode(&bytes).ok()?;
        let unchanged = (self.clang.is_none() || self.clang == entry.clang)
            && entry.files.iter().all(|(path, hash)| hash_of(path) == *hash);
        // Windows changes a date only through a handle for writing, which a hit must not need.
        let handle = if cfg!(windows) { File::options().write(true).open(path) } else { Ok(file) };
        let _ = handle.and_then(|file| file.set_modified(SystemTime::now()));
        (unchanged && entry.key == self.key).then_some(entry.response)
    }

    /// Keeps a successful build that began at `started`.
    pub fn store(&self, request: &Request, response: &Response, started: SystemTime) {
        let files = response.binary.as_ref().and_then(|_| dependencies(request, response, started));
        let Some(files) = files else { return };
        let entry = Entry {
            key: self.key.clone(),
            clang: self.clang.clone(),
            files,
            response: response.clone(),
        };
        if let Err(error) = self.write(&ENTRY.encode(&entry)) {
            clmesg!(Info, "cannot write to the kernel cache {}: {error}", self.folder.display());
        }
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let Some(room) = self.max_folder_bytes.checked_sub(bytes.len() as u64) else {
            return Ok(());
        };
        files::check_size_limit(bytes.len())?;
        fs::create_dir_all(&self.folder)?;
        self.trim_to(room)?;
        let mut file = tempfile::Builder::new().prefix(&self.key).tempfile_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(self.folder.join(&self.key))?;
        Ok(())
    }

    /// Removes the entries that were used longest ago, and what interrupted writers left.
    fn trim_to(&self, room: u64) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|file| {
                let name = file.file_name();
                let key = name.as_encoded_bytes().get(..self.key.len());
                key.is_some_and(|key| key.iter().all(u8::is_ascii_hexdigit))
            })
            .filter_map(|file| {
                let facts = file.metadata().ok()?;
                Some((facts.modified().ok()?, facts.len(), file.path()))
            })
            .collect();
        files.sort_unstable();
        let mut kept = 0;
        for (_, bytes, path) in files.iter().rev() {
            kept += bytes.next_multiple_of(4096);
            if kept > room {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// The files that the result depends on; `None` if one cannot be pinned down.
fn dependencies(
    request: &Request,
    response: &Response,
    started: SystemTime,
) -> Option<Vec<(PathBuf, Option<Hash>)>> {
    let given = request.action.sources();
    let included =
        response.included.iter().filter(|name| given.iter().all(|given| given.name != **name));
    let included: Vec<&Path> = included.map(Path::new).collect();
    let flags = request.options.clang_flags.iter();
    let named = flags.filter_map(|flag| flag.strip_prefix("-I")).map(Path::new);
    let of_source = given.first().and_then(|source| Path::new(&source.name).parent());
    let unnamed = headers::unnamed_folders();
    let searched: Vec<&Path> = (named.chain(unnamed.iter().map(PathBuf::as_path)))
        .chain(of_source.filter(|folder| *folder != Path::new("")))
        .collect();
    let system = headers::system_folders();
    // A quoted include looks beside the including file first.
    let beside = included.iter().filter_map(|file| file.parent());
    let beside = beside.filter(|folder| searched.iter().any(|root| folder.starts_with(root)));
    let folders: BTreeSet<&Path> = searched.iter().copied().chain(beside).collect();

    let mut paths = BTreeSet::new();
    for &file in &included {
        let roots = folders.iter().copied().chain(system.iter().map(PathBuf::as_path));
        let names = roots.filter_map(|folder| file.strip_prefix(folder).ok());
        for name in names.chain(file.file_name().map(Path::new)) {
            paths.extend(folders.iter().map(|folder| folder.join(name)));
        }
        paths.insert(file.to_owned());
    }
    let files = paths.into_iter().map(|path| (path.clone(), hash_of(&path))).collect();
    // Checked after hashing: a file that was saved during the build may not be what clang read.
    let is_settled = |file: &&Path| {
        let modified = fs::metadata(file).and_then(|facts| facts.modified());
        modified.is_ok_and(|modified| modified < started)
    };
    let is_repeatable = |file: &&Path| read(file).is_some_and(|text| !is_unrepeatable(&text));
    (included.iter().all(is_repeatable) && included.iter().all(is_settled)).then_some(files)
}

/// clang does not list the files that `#embed` reads.
fn is_unrepeatable(text: &[u8]) -> bool {
    let whole = String::from_utf8_lossy(text);
    let embeds = || statements(text).any(|line| matches!(line.directive(), Some(("embed", _))));
    UNREPEATABLE.iter().any(|word| whole.contains(word)) || (whole.contains("embed") && embeds())
}

fn identity(program: &Path) -> Option<Identity> {
    let file = fs::metadata(program).ok()?;
    Some((program.canonicalize().ok()?, file.len(), file.modified().ok()?))
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    trust::open_regular(path).ok()?.read_to_end(&mut bytes).ok().map(|_| bytes)
}

fn hash_of(path: &Path) -> Option<Hash> {
    read(path).map(|bytes| Sha256::digest(bytes).into())
}

/// An entry is machine code, so one that another user wrote is never run.
#[cfg(unix)]
fn is_ours(file: &File) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: this call has no requirements.
    file.metadata().is_ok_and(|facts| facts.uid() == unsafe { libc::geteuid() })
}

#[cfg(not(unix))]
fn is_ours(_file: &File) -> bool {
    true
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use coprthr_abi::binary::ProgramBinary;
    use coprthr_abi::request::{Action, Source};
    use coprthr_abi::target::Target;
    use std::time::Duration;
    use tempfile::{TempDir, tempdir};

    pub fn request(text: &str) -> Request {
        Request {
            action: Action::Build(Source { name: "k.cl".into(), text: text.into() }),
            options: Default::default(),
            tuning: Default::default(),
            targets: vec![Target::host()],
        }
    }

    pub fn response(included: &[&Path]) -> Response {
        let included = included.iter().map(|path| path.display().to_string()).collect();
        Response { binary: Some(ProgramBinary::Executable(vec![])), log: "log".into(), included }
    }

    fn slot(folder: &TempDir, request: &Request) -> Option<Slot> {
        let cache = Cache { folder: folder.path().join("cache"), max_bytes: FOLDERS * 3 * 4096 };
        cache.slot(&std::env::current_exe().unwrap(), None, request, |_| None)
    }

    fn later() -> SystemTime {
        SystemTime::now() + Duration::from_secs(5)
    }

    #[test]
    fn only_the_same_request_hits_and_damage_is_a_miss() {
        let (folder, first) = (tempdir().unwrap(), request("a"));
        let stored = slot(&folder, &first).unwrap();
        stored.store(&first, &response(&[]), later());
        assert_eq!(stored.load(), Some(response(&[])));
        let mut scalar = first.clone();
        scalar.tuning.vector_width = Some(1);
        for other in [request("b"), scalar] {
            assert_eq!(slot(&folder, &other).unwrap().load(), None);
        }
        fs::write(stored.folder.join(&stored.key), b"CPRTHCCH").unwrap();
        assert_eq!(stored.load(), None);
        assert!(slot(&folder, &request("__TIME__")).is_none());
    }

    #[test]
    fn only_the_compilers_variables_count_and_dumps_and_checks_are_not_cached() {
        let cache = Cache { folder: "unused".into(), max_bytes: 1 };
        let compiler = std::env::current_exe().unwrap();
        let key = |request: &Request, set: &str| {
            let variable = |name: &str| (name == set).then(|| "value".into());
            cache.slot(&compiler, None, request, variable).map(|slot| slot.key)
        };
        let mut request = request("a");
        let usual = key(&request, "").unwrap();
        for name in ["COPRTHR_CHECK_LOG", "COPRTHR_PERF_MAP", "COPRTHR_OCL_HOOKS"] {
            assert_eq!(key(&request, name).unwrap(), usual, "{name}");
        }
        for name in ["COPRTHR_NO_FALLBACK", "CPATH", "C_INCLUDE_PATH"] {
            assert_ne!(key(&request, name).unwrap(), usual, "{name}");
        }
        for name in ["COPRTHR_DUMP", "COPRTHR_VERIFY", "COPRTHR_TIME_STAGES"] {
            assert_eq!(key(&request, name), None, "{name}");
        }
        request.options.check = true;
        assert_eq!(key(&request, ""), None);
    }

    #[test]
    fn a_changed_hidden_or_unsettled_header_is_a_miss() {
        let folder = tempdir().unwrap();
        let [early, late] = ["early", "late"].map(|name| folder.path().join(name));
        let mut request = request("#include <h.h>");
        for path in [&early, &late] {
            fs::create_dir(path).unwrap();
            request.options.clang_flags.push(format!("-I{}", path.display()));
        }
        let (slot, header) = (slot(&folder, &request).unwrap(), late.join("h.h"));
        fs::write(&header, "1").unwrap();
        slot.store(&request, &response(&[&header]), SystemTime::UNIX_EPOCH);
        assert_eq!(slot.load(), None);
        for changed in [header.clone(), early.join("h.h")] {
            slot.store(&request, &response(&[&header]), later());
            assert!(slot.load().is_some());
            fs::write(changed, "2").unwrap();
            assert_eq!(slot.load(), None);
        }
    }

    #[test]
    fn the_size_is_bounded_and_other_files_are_left_alone() {
        let folder = tempdir().unwrap();
        let foreign = folder.path().join("cache/0/notes.txt");
        fs::create_dir_all(foreign.parent().unwrap()).unwrap();
        fs::write(&foreign, [0; 1 << 16]).unwrap();
        for number in 0..200 {
            let request = request(&number.to_string());
            let slot = slot(&folder, &request).unwrap();
            slot.store(&request, &response(&[]), later());
            assert!(slot.load().is_some());
            assert!(fs::read_dir(&slot.folder).unwrap().count() <= 4);
        }
        assert!(foreign.exists());
    }

    #[test]
    fn a_hit_makes_an_entry_the_last_to_be_trimmed() {
        let (folder, request) = (tempdir().unwrap(), request("a"));
        let slot = slot(&folder, &request).unwrap();
        slot.store(&request, &response(&[]), later());
        let [used, unused] = [&slot.key, &"0".repeat(64)].map(|key| slot.folder.join(key));
        fs::copy(&used, &unused).unwrap();
        for (path, hours) in [(&used, 2), (&unused, 1)] {
            let date = SystemTime::now() - Duration::from_hours(hours);
            File::options().write(true).open(path).unwrap().set_modified(date).unwrap();
        }
        assert!(slot.load().is_some());
        slot.trim_to(4096).unwrap();
        assert!(used.exists() && !unused.exists());
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_a_miss() {
        let (folder, request) = (tempdir().unwrap(), request("a"));
        fs::write(folder.path().join("cache"), "").unwrap();
        let slot = slot(&folder, &request).unwrap();
        slot.store(&request, &response(&[]), later());
        assert_eq!(slot.load(), None);
    }
}
