//! What binaries load at run time, read from the binaries themselves.

use crate::component;
use crate::plan::Plan;
use crate::stage::{Entry, Role};
use anyhow::{Context, Result};
use object::read::elf::{ElfFile, FileHeader};
use object::{File, Object};
use std::collections::{BTreeMap, BTreeSet};

/// Each library by name, with the symbol versions that are asked of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs(pub BTreeMap<String, BTreeSet<String>>);

impl Needs {
    pub fn of(entries: &[Entry]) -> Result<Self> {
        let mut needs = Self::default();
        let is_binary = |entry: &&Entry| {
            matches!(entry.role, Role::Program | Role::SharedLibrary)
                && !entry.bytes().starts_with(b"#!")
        };
        for entry in entries.iter().filter(is_binary) {
            needs
                .add(entry.bytes())
                .with_context(|| format!("cannot read the imports of {}", entry.path.display()))?;
        }
        Ok(needs)
    }

    pub fn of_binary(bytes: &[u8]) -> Result<Self> {
        let mut needs = Self::default();
        needs.add(bytes)?;
        Ok(needs)
    }

    /// Without the SDK's own libraries.
    pub fn of_system(mut self, plan: &Plan) -> Self {
        for library in component::libraries(plan) {
            self.0.remove(&plan.target.soname(library.name));
        }
        self
    }

    /// Without the libraries that are among these entries. Windows ignores the case of names.
    pub fn beyond(mut self, entries: &[Entry]) -> Self {
        let names = || entries.iter().filter_map(|entry| entry.path.file_name());
        self.0.retain(|library, _| !names().any(|name| name.eq_ignore_ascii_case(library)));
        self
    }

    /// The newest version of glibc that any symbol comes from.
    pub fn glibc(&self) -> Option<&str> {
        let versions =
            self.0.values().flatten().filter_map(|version| version.strip_prefix("GLIBC_"));
        let numbers = |version: &&str| {
            version.split('.').map(|part| part.parse().unwrap_or(0)).collect::<Vec<u32>>()
        };
        versions.max_by_key(numbers)
    }

    /// For people.
    pub fn described(&self) -> Vec<String> {
        let others =
            self.0.keys().filter(|name| self.glibc().is_none() || !is_glibc(name)).cloned();
        self.glibc().map(|version| format!("glibc {version}")).into_iter().chain(others).collect()
    }

    fn add(&mut self, bytes: &[u8]) -> Result<()> {
        let file = File::parse(bytes)?;
        for library in file.import_libraries()? {
            self.0.entry(text(library?.name())).or_default();
        }
        match file {
            File::Elf32(file) => self.add_versions(&file),
            File::Elf64(file) => self.add_versions(&file),
            _ => Ok(()),
        }
    }

    fn add_versions<Elf: FileHeader>(&mut self, file: &ElfFile<Elf>) -> Result<()> {
        let (sections, endian, data) = (file.elf_section_table(), file.endian(), file.data());
        let Some((mut libraries, link)) = sections.gnu_verneed(endian, data)? else {
            return Ok(());
        };
        let strings = sections.strings(endian, data, link)?;
        while let Some((library, mut versions)) = libraries.next()? {
            let known = self.0.entry(text(library.file(endian, strings)?)).or_default();
            while let Some(version) = versions.next()? {
                known.insert(text(version.name(endian, strings)?));
            }
        }
        Ok(())
    }
}

pub fn is_glibc(soname: &str) -> bool {
    let parts =
        ["libc.so", "libm.so", "libdl.so", "libpthread.so", "librt.so", "libutil.so", "ld-linux"];
    parts.iter().any(|part| soname.starts_with(part))
}

/// The symbol versions that a shared library defines.
pub fn defined_versions(bytes: &[u8]) -> Result<Vec<String>> {
    fn read<Elf: FileHeader>(file: &ElfFile<Elf>) -> Result<Vec<String>> {
        let (sections, endian, data) = (file.elf_section_table(), file.endian(), file.data());
        let Some((mut definitions, link)) = sections.gnu_verdef(endian, data)? else {
            return Ok(Vec::new());
        };
        let strings = sections.strings(endian, data, link)?;
        let mut versions = Vec::new();
        while let Some((_, mut names)) = definitions.next()? {
            if let Some(name) = names.next()? {
                versions.push(text(name.name(endian, strings)?));
            }
        }
        // The first definition is the library's own name.
        Ok(versions.into_iter().skip(1).collect())
    }
    match File::parse(bytes)? {
        File::Elf32(file) => read(&file),
        File::Elf64(file) => read(&file),
        _ => Ok(Vec::new()),
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
