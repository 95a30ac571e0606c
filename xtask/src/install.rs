//! `install` and `uninstall`. A manifest is written before the first file, so whatever an
//! interrupted run leaves can be finished or removed.

use crate::layout::Layout;
use crate::problem::{Problem, Problems};
use crate::stage::{Content, Entry, Role};
use crate::{files, ui, workspace};
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const FORMAT_VERSION: u32 = 1;

/// What an install wrote. Paths are the target's, without any `--destdir`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    sdk: String,
    /// Tells whether the tree has been moved since.
    prefix: PathBuf,
    files: BTreeSet<PathBuf>,
    /// Files that are ours only while they have one of these SHA-256 sums: configuration, and
    /// those outside the prefix, which another install may take over.
    guarded: BTreeMap<PathBuf, Vec<String>>,
    /// The folders that did not exist before.
    folders: BTreeSet<PathBuf>,
}

/// A prefix, perhaps below a `--destdir`.
pub struct Destination {
    pub prefix: PathBuf,
    pub destdir: Option<PathBuf>,
}

/// What to do about a file that is in the way and was not written by an install here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Refuse,
    Replace,
}

impl Destination {
    pub fn new(layout: &Layout, destdir: Option<&Path>) -> Self {
        Self { prefix: layout.prefix.clone(), destdir: destdir.map(Path::to_owned) }
    }

    /// Where a path of the target is on this machine.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.destdir.as_ref().map_or_else(|| path.into(), |destdir| files::under(destdir, path))
    }

    pub fn install(&self, tree: &[Entry], foreign: Foreign) -> Result<()> {
        let old = self.manifest()?.unwrap_or_default();
        let (kept, written): (Vec<&Entry>, Vec<&Entry>) = tree
            .iter()
            .partition(|entry| entry.role == Role::Config && self.is_foreign(entry, &old));
        self.check(&written, &old, foreign)?;

        let mut new = Manifest {
            version: FORMAT_VERSION,
            sdk: workspace::VERSION.into(),
            prefix: self.prefix.clone(),
            folders: old.folders.clone(),
            ..Manifest::default()
        };
        let manifest_path = self.manifest_path();
        for path in written.iter().map(|entry| &entry.path).chain([&manifest_path]) {
            let absent = path.ancestors().skip(1).take_while(|folder| !self.real(folder).exists());
            new.folders
                .extend(absent.filter(|folder| folder.parent().is_some()).map(Path::to_owned));
        }
        for entry in &written {
            new.files.insert(entry.path.clone());
            let is_shared = entry.role == Role::Config || !entry.path.starts_with(&self.prefix);
            if is_shared && matches!(entry.content, Content::File(_)) {
                new.guarded.insert(entry.path.clone(), vec![files::sha256(entry.bytes())]);
            }
        }
        // Until the end, the manifest covers the old install as well as the new.
        let mut both = Manifest { files: &old.files | &new.files, ..new.clone() };
        for (path, sums) in &old.guarded {
            both.guarded.entry(path.clone()).or_default().extend_from_slice(sums);
        }
        self.save(&both)?;
        written.iter().try_for_each(|entry| self.write(entry))?;
        for entry in &kept {
            ui::note(format!("kept your {}", self.real(&entry.path).display()));
        }
        for path in old.files.iter().filter(|path| tree.iter().all(|entry| entry.path != **path)) {
            self.remove(path, &old)?;
        }
        self.remove_empty(&new.folders);
        self.save(&new)
    }

    /// Returns how many files the manifest listed.
    pub fn uninstall(&self) -> Result<usize> {
        let Some(manifest) = self.manifest()? else {
            let what = format!("nothing is installed at {}", self.real(&self.prefix).display());
            let fix = "name the install with --prefix, and --destdir if it had one";
            bail!(Problem::new(what).fix(fix));
        };
        self.check_access(manifest.files.iter(), "uninstall")?;
        manifest.files.iter().try_for_each(|path| self.remove(path, &manifest))?;
        self.remove_empty(&manifest.folders);
        self.remove(&self.manifest_path(), &manifest)?;
        self.remove_empty(&manifest.folders);
        Ok(manifest.files.len())
    }

    fn manifest_path(&self) -> PathBuf {
        self.prefix.join("share/coprthr/install-manifest.json")
    }

    fn manifest(&self) -> Result<Option<Manifest>> {
        let manifest: Option<Manifest> =
            files::read_versioned(&self.real(&self.manifest_path()), FORMAT_VERSION)?;
        Ok(manifest.map(|manifest| manifest.moved_to(&self.prefix)))
    }

    fn save(&self, manifest: &Manifest) -> Result<()> {
        self.create_folder_of(&self.manifest_path())?;
        files::write_json(&self.real(&self.manifest_path()), manifest)
    }

    /// Whether the entry's place holds something that no install here wrote.
    fn is_foreign(&self, entry: &Entry, old: &Manifest) -> bool {
        let real = self.real(&entry.path);
        let is_ours = old.files.contains(&entry.path) && self.is_untouched(&entry.path, old);
        real.symlink_metadata().is_ok() && !is_ours
    }

    fn is_untouched(&self, path: &Path, manifest: &Manifest) -> bool {
        let matches = |sums: &Vec<String>| {
            std::fs::read(self.real(path)).is_ok_and(|bytes| sums.contains(&files::sha256(&bytes)))
        };
        manifest.guarded.get(path).is_none_or(matches)
    }

    fn check(&self, entries: &[&Entry], old: &Manifest, foreign: Foreign) -> Result<(), Problems> {
        const MOST_SHOWN: usize = 8;
        let paths = entries.iter().map(|entry| &entry.path);
        let mut problems =
            Problems(self.check_access(paths, "install --no-build").err().into_iter().collect());
        let in_the_way: Vec<String> = entries
            .iter()
            .filter(|entry| foreign == Foreign::Refuse && self.is_foreign(entry, old))
            .map(|entry| format!("\n    {}", self.real(&entry.path).display()))
            .collect();
        if !in_the_way.is_empty() {
            let mut list: String = in_the_way.iter().take(MOST_SHOWN).cloned().collect();
            if in_the_way.len() > MOST_SHOWN {
                list += &format!("\n    and {} more", in_the_way.len() - MOST_SHOWN);
            }
            let problem = Problem::new(format!(
                "these files belong to something else, so nothing was installed:{list}"
            ));
            problems.push(problem.fix("remove the other install, choose another --prefix with --enable-user-install, or add --force"));
        }
        problems.into_result()
    }

    /// Tries each folder, so that a lack of rights shows before anything has changed.
    fn check_access<'p>(
        &self,
        paths: impl Iterator<Item = &'p PathBuf>,
        verb: &str,
    ) -> Result<(), Problem> {
        let nearest_folder = |path: &PathBuf| {
            self.real(path).ancestors().skip(1).find(|at| at.exists()).map(Path::to_owned)
        };
        let folders: BTreeSet<PathBuf> = paths.filter_map(nearest_folder).collect();
        for folder in folders {
            let Err(error) = tempfile::tempfile_in(&folder) else { continue };
            let problem =
                Problem::new(format!("cannot write in {}: {}", folder.display(), error.kind()));
            if error.kind() != std::io::ErrorKind::PermissionDenied {
                return Err(problem);
            }
            // Root often has no Cargo, and should not own files in the target folder.
            let xtask = std::env::current_exe().unwrap_or_else(|_| "xtask".into());
            return Err(problem.fix(format!(
                "run `sudo {} {verb}`, or configure with --prefix=~/coprthr --enable-user-install",
                crate::process::quote(workspace::shown(&xtask))
            )));
        }
        Ok(())
    }

    fn write(&self, entry: &Entry) -> Result<()> {
        self.create_folder_of(&entry.path)?;
        let real = self.real(&entry.path);
        match &entry.content {
            Content::File(bytes) => files::update(&real, bytes, entry.mode()),
            Content::Link(target) => files::symlink(target, &real),
        }
    }

    /// Everyone must be able to enter the folders, whatever the installer's umask.
    fn create_folder_of(&self, path: &Path) -> Result<()> {
        let real = self.real(path);
        let absent: Vec<&Path> =
            real.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        for folder in absent.into_iter().rev() {
            files::create_dir(folder)?;
            files::set_mode(folder, 0o755)?;
        }
        Ok(())
    }

    fn remove(&self, path: &Path, manifest: &Manifest) -> Result<()> {
        let real = self.real(path);
        files::remove(&files::pending(&real))?;
        if real.exists() && !self.is_untouched(path, manifest) {
            ui::note(format!("kept {}, which has changed since it was installed", real.display()));
            return Ok(());
        }
        files::remove(&real)
    }

    fn remove_empty(&self, folders: &BTreeSet<PathBuf>) {
        // Children sort after their parents. A folder that holds someone else's files stays.
        for folder in folders.iter().rev() {
            let _ = std::fs::remove_dir(self.real(folder));
        }
    }
}

impl Manifest {
    /// The manifest of a tree that was moved or copied speaks of the files where they are now.
    fn moved_to(self, prefix: &Path) -> Self {
        if self.prefix == prefix {
            return self;
        }
        let moved = |path: &PathBuf| {
            Some(files::normalise(prefix.join(path.strip_prefix(&self.prefix).ok()?)))
        };
        let moved_with_sums = |(path, sums): (_, &Vec<String>)| Some((moved(path)?, sums.clone()));
        Self {
            files: self.files.iter().filter_map(moved).collect(),
            guarded: self.guarded.iter().filter_map(moved_with_sums).collect(),
            folders: self.folders.iter().filter_map(moved).collect(),
            prefix: prefix.into(),
            ..self
        }
    }
}
