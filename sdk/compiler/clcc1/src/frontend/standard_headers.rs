//! Keeps files in the working directory, or on `CPATH`, from taking a standard header's place.
//!
//! Those folders are searched last, but a quoted name is first looked for beside the source, and
//! many programs pass `-I.`. So clang is asked what it read, and reads again without any such file.

use crate::Result;
use crate::clang::{Attempt, Job, write_headers};
use coprthr_abi::request::Source;
use coprthr_support::headers;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub type Run = fn(&Job) -> Result<Attempt>;

pub struct StandardHeaders {
    folders: Vec<PathBuf>,
    /// Those of `-I`, but for the working directory.
    named: Vec<PathBuf>,
    /// Each shadowing file, and the folder of the file that clang reads in its place.
    bypassed: Vec<(String, TempDir)>,
}

impl StandardHeaders {
    pub fn new(job: &Job, flags: &[String]) -> Self {
        let mut folders = headers::system_folders();
        folders.extend(headers::sdk_folders().into_iter().chain([job.compiler_headers.clone()]));
        let named = flags.iter().filter_map(|flag| flag.strip_prefix("-I")).map(PathBuf::from);
        let named = named.filter(|folder| folder != Path::new(".")).collect();
        Self { folders, named, bypassed: vec![] }
    }

    pub fn contains(&self, file: &str) -> bool {
        self.folders.iter().any(|folder| Path::new(file).starts_with(folder))
    }

    pub fn is_bypassed(&self, file: &str) -> bool {
        self.bypassed.iter().any(|(known, _)| known == file)
    }

    /// Runs the job until it has read no shadowing file.
    pub fn compile(&mut self, job: &mut Job, run: Run) -> Result<Attempt> {
        loop {
            let attempt = run(job)?;
            let shadowing = self.shadowing(&attempt);
            if shadowing.is_empty() {
                return Ok(attempt);
            }
            for (file, name) in shadowing {
                let text = format!("#pragma GCC system_header\n#include_next <{name}>\n");
                let folder = write_headers(&[Source { name: "next.h".into(), text: text.into() }])?;
                let mut mapping = OsString::from(format!("{file};"));
                mapping.push(folder.path().join("next.h"));
                job.arguments.extend(["-Xclang", "-remap-file", "-Xclang"].map(Into::into));
                job.arguments.push(mapping);
                self.bypassed.push((file, folder));
            }
        }
    }

    /// Each file, with the name that it was included by.
    fn shadowing(&self, attempt: &Attempt) -> Vec<(String, String)> {
        let unnamed = headers::unnamed_folders();
        let (mut open, mut found) = (Vec::<&str>::new(), Vec::<(String, String)>::new());
        for (depth, file) in &attempt.included {
            open.truncate(depth - 1);
            let is_asked_by_standard = open.last().is_some_and(|includer| self.contains(includer));
            open.push(file);
            let path = Path::new(file);
            let is_settled = self.contains(file)
                || self.is_bypassed(file)
                || found.iter().any(|(known, _)| known == file)
                || self.named.iter().any(|folder| path.starts_with(folder));
            let names = unnamed.iter().filter_map(|folder| path.strip_prefix(folder).ok());
            let shadows = |name: &&Path| {
                is_asked_by_standard || (self.has(name) && !headers::may_hide_standard(path, name))
            };
            let name = names.filter(|_| !is_settled).find(shadows);
            found.extend(name.map(|name| (file.clone(), name.display().to_string())));
        }
        found
    }

    fn has(&self, name: &Path) -> bool {
        headers::is_reserved(name) || self.folders.iter().any(|folder| folder.join(name).is_file())
    }
}
