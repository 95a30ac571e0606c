//! Debian packages.

pub(super) mod documents;
pub(super) mod part;

use super::archive::{self, Tar};
use super::linkage::{self, Needs};
use super::{Contents, Made, debug, licences, service};
use crate::component::{self, Package};
use crate::layout::Layout;
use crate::plan::Llvm;
use crate::stage::{Content, Entry, Role};
use crate::target::Arch;
use anyhow::{Result, bail};
use md5::{Digest, Md5};
use part::{Fields, Part, Relations};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let layout = Layout::standard("/usr", &format!("lib/{}", contents.target.multiarch()), "/etc");
    let mut tree = contents.tree(&layout)?;
    archive::compress_below(&layout.man, &mut tree)?;
    // The copyright file has our own licences, in Debian's form.
    tree.retain(|entry| {
        !entry.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("LICENSE-"))
    });
    let mut parts = BTreeMap::<Part, Vec<Entry>>::new();
    for mut entry in tree {
        let mut part = Part::Of(entry.package);
        if let Ok(below) = entry.path.strip_prefix(&layout.doc) {
            entry.path = doc_dir(&part.name()).join(below);
        } else if entry.package == Package::Runtime && entry.role != Role::SharedLibrary {
            part = Part::Registration;
        }
        // The crates differ between architectures, whose libraries can be installed together.
        if entry.path.ends_with(licences::FILE) {
            entry.path.add_extension(architecture(contents));
        }
        if entry.role == Role::Data && entry.path.starts_with(&layout.config) {
            entry.role = Role::Config;
        }
        parts.entry(part).or_default().push(entry);
    }
    let present: Vec<Part> = parts.keys().copied().collect();
    let mut made = Vec::new();
    for (part, entries) in parts {
        let deb = Deb { contents, part, present: &present };
        made.extend(deb.debug_symbols(&entries)?);
        made.push(deb.make(entries)?);
    }
    Ok(made)
}

fn doc_dir(package: &str) -> PathBuf {
    Path::new("/usr/share/doc").join(package)
}

fn architecture(contents: &Contents) -> &'static str {
    match contents.target.arch {
        Arch::X86_64 => "amd64",
        Arch::I686 => "i386",
        Arch::Aarch64 => "arm64",
        Arch::Armv7 => "armhf",
    }
}

struct Deb<'a> {
    contents: &'a Contents<'a>,
    part: Part,
    present: &'a [Part],
}

impl Deb<'_> {
    fn make(&self, mut entries: Vec<Entry>) -> Result<Made> {
        let (Contents { version, time, build, .. }, name) = (self.contents, self.part.name());
        let changelog = archive::gzip(documents::changelog(version, *time)?.as_bytes())?;
        let copyright = documents::copyright(*time)?.into_bytes();
        for (file, bytes) in [("changelog.Debian.gz", changelog), ("copyright", copyright)] {
            entries.push(Entry::file(
                doc_dir(&name).join(file),
                bytes,
                Package::Runtime,
                Role::Data,
            ));
        }
        let mut fields = self.part.fields(self.relations(&entries)?);
        if self.part == Part::Registration && component::registers_driver(build.plan) {
            fields.insert(0, ("Provides", "opencl-icd".into()));
        }
        let is_server = self.part == Part::Of(Package::Server);
        let scripts = if is_server { service::for_deb().into() } else { Vec::new() };
        self.pack(&name, fields, &scripts, entries)
    }

    fn debug_symbols(&self, binaries: &[Entry]) -> Result<Option<Made>> {
        let (ids, mut entries) = debug::symbols(self.contents.build, binaries)?;
        let Some(first) = entries.first() else { return Ok(None) };
        let (parent, name) = (self.part.name(), format!("{}-dbgsym", self.part.name()));
        let content = Content::Link(parent.clone());
        entries.push(Entry { path: doc_dir(&name), content, ..*first });
        let fields = vec![
            ("Multi-Arch", self.part.multi_arch().replace("foreign", "")),
            ("Auto-Built-Package", "debug-symbols".into()),
            ("Build-Ids", ids.join(" ")),
            ("Depends", format!("{parent} (= {})", self.version())),
            ("Section", "debug".into()),
            ("Description", format!("debug symbols for {parent}")),
        ];
        self.pack(&name, fields, &[], entries).map(|made| Some(debug::in_folder(made)))
    }

    fn pack(
        &self,
        name: &str,
        fields: Fields,
        scripts: &[(&str, String)],
        entries: Vec<Entry>,
    ) -> Result<Made> {
        let mut control = self.control_archive(name, fields, &entries)?;
        for (script, text) in scripts {
            control.file(&format!("./{script}"), 0o755, text.as_bytes())?;
        }
        let mut data = Tar::new(self.contents.time, "root");
        data.folder(".")?;
        // Debian's shared libraries are not executable.
        let plain = |entry: &Entry| match entry.role {
            Role::SharedLibrary => Entry { role: Role::Data, ..entry.clone() },
            _ => entry.clone(),
        };
        data.tree("./", &entries.iter().map(plain).collect::<Vec<_>>())?;

        let mut deb = ar::Builder::new(Vec::new());
        for (member, bytes) in [
            ("debian-binary", b"2.0\n".to_vec()),
            ("control.tar.gz", control.compressed()?),
            ("data.tar.gz", data.compressed()?),
        ] {
            let mut header = ar::Header::new(member.into(), bytes.len() as u64);
            header.set_mode(0o100644);
            header.set_mtime(self.contents.time);
            deb.append(&header, &bytes[..])?;
        }
        let file = format!("{name}_{}_{}.deb", self.version(), architecture(self.contents));
        Ok(Made { file, bytes: deb.into_inner()?, entries })
    }

    fn version(&self) -> String {
        documents::version(self.contents.version)
    }

    fn control_archive(&self, name: &str, fields: Fields, entries: &[Entry]) -> Result<Tar> {
        let version = self.contents.version.with_tilde();
        let (mut conffiles, mut md5sums, mut shlibs) = <(String, String, String)>::default();
        for Entry { path, content, role, .. } in entries {
            if *role == Role::Config {
                conffiles += &format!("{}\n", path.display());
            } else if let Content::File(bytes) = content {
                let below_root = path.strip_prefix("/")?.display();
                md5sums += &format!("{:x}  {below_root}\n", Md5::digest(bytes));
            }
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            if let (Role::SharedLibrary, Some((library, number))) = (role, file.split_once(".so."))
            {
                shlibs += &format!("{library} {number} {name} (>= {version})\n");
            }
        }
        let triggers = if shlibs.is_empty() { "" } else { "activate-noawait ldconfig\n" };
        let kibibytes: usize =
            entries.iter().map(|entry| entry.bytes().len().div_ceil(1024).max(1)).sum();
        let common = vec![
            ("Package", name.into()),
            ("Source", "coprthr".into()),
            ("Version", self.version()),
            ("Architecture", architecture(self.contents).into()),
            ("Maintainer", self.contents.maintainer.clone()),
            ("Installed-Size", (kibibytes + super::folders(entries).len()).to_string()),
            ("Priority", "optional".into()),
        ];

        let mut tar = Tar::new(self.contents.time, "root");
        tar.folder(".")?;
        let members = [
            ("conffiles", conffiles),
            ("control", part::paragraph(&[common, fields].concat())),
            ("md5sums", md5sums),
            ("shlibs", shlibs),
            ("triggers", triggers.into()),
        ];
        for (member, text) in members.iter().filter(|(_, text)| !text.is_empty()) {
            tar.file(&format!("./{member}"), 0o644, text.as_bytes())?;
        }
        Ok(tar)
    }

    fn relations(&self, entries: &[Entry]) -> Result<Relations<'_>> {
        let plan = self.contents.build.plan;
        let (mut depends, mut recommends) = (self.linked_packages(entries)?, Vec::new());
        let clang = part::any_clang(plan.tools.llvm.iter().flat_map(Llvm::usable_versions));
        // The Parallella's own systems have none of these, and all its debs must install.
        let is_for_board = plan.target.arch == Arch::Armv7 && plan.is_on("enable-epiphany");
        match self.part {
            Part::Of(Package::Compiler) if is_for_board => recommends.push(clang),
            Part::Of(Package::Compiler) => depends.push(clang),
            Part::Of(Package::Development) if plan.is_on("enable-libocl") => {
                depends.push(part::HEADERS.into());
            }
            Part::Of(Package::Development) => {
                depends.push("ocl-icd-opencl-dev | opencl-dev".into())
            }
            Part::Of(Package::Server) => depends.push(part::USERADD.into()),
            _ => {}
        }
        Ok(Relations { version: self.version(), present: self.present, depends, recommends })
    }

    fn linked_packages(&self, entries: &[Entry]) -> Result<Vec<String>> {
        let needs = Needs::of(entries)?.of_system(self.contents.build.plan);
        let mut packages =
            BTreeSet::from_iter(needs.glibc().map(|version| format!("libc6 (>= {version})")));
        for soname in needs.0.keys().filter(|soname| !linkage::is_glibc(soname)) {
            let package = match soname.as_str() {
                "libgcc_s.so.1" => "libgcc-s1 | libgcc1",
                "libOpenCL.so.1" => "ocl-icd-libopencl1 | libopencl1",
                "libstdc++.so.6" => "libstdc++6",
                other => bail!(
                    "{} needs {other}, and xtask does not know which Debian package has that",
                    self.part.name()
                ),
            };
            packages.insert(package.into());
        }
        Ok(packages.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::{Build, Purpose};
    use crate::configure::Request;
    use crate::dist::version::Version;
    use crate::options::Value;
    use crate::plan::Plan;

    fn demands(plan: &Plan, part: Part) -> String {
        let contents = Contents {
            build: &Build::new(plan, Purpose::Package, Path::new("")),
            target: plan.target,
            version: &Version::parse("2.1.0").unwrap(),
            time: 0,
            maintainer: String::new(),
            dependencies: Vec::new(),
        };
        let deb = Deb { contents: &contents, part, present: &Part::ALL };
        let fields = part.fields(deb.relations(&[]).unwrap());
        fields.into_iter().find(|(name, _)| *name == "Depends").unwrap().1
    }

    #[test]
    fn only_the_compiler_needs_llvm_and_not_on_the_parallella() {
        let (mut plan, _) = Request::new("default", Vec::new()).plan().unwrap();
        let needing = |plan: &Plan| {
            let mut parts = Vec::from(Part::ALL);
            parts.retain(|&part| {
                ["clang", "compiler"].iter().any(|name| demands(plan, part).contains(name))
            });
            parts
        };
        assert_eq!(needing(&plan), [Part::Of(Package::Compiler)]);
        plan.target.arch = Arch::Armv7;
        plan.options.set("enable-epiphany", Value::Switch(true));
        assert_eq!(needing(&plan), []);
    }
}
