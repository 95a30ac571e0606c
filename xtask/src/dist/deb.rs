//! Debian packages.

use super::archive::{self, Tar};
use super::linkage::{self, Needs};
use super::{ABOUT, Contents, Made, licences};
use crate::component::{self, Package};
use crate::layout::Layout;
use crate::plan::Llvm;
use crate::stage::{Content, Entry, Role, template};
use crate::target::Arch;
use crate::{files, workspace};
use anyhow::{Result, bail};
use md5::{Digest, Md5};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const COPYRIGHT: &str = include_str!("../../../packaging/deb/copyright");

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let layout = Layout::standard("/usr", &format!("lib/{}", contents.target.multiarch()), "/etc");
    let mut tree = contents.tree(&layout)?;
    archive::compress_below(&layout.man, &mut tree)?;
    // The copyright file has our own licences, in Debian's form.
    tree.retain(|entry| {
        !entry.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("LICENSE-"))
    });
    for entry in &mut tree {
        if let Ok(below) = entry.path.strip_prefix(&layout.doc) {
            entry.path = doc_dir(entry.package).join(below);
        }
        if entry.role == Role::Data && entry.path.starts_with(&layout.config) {
            entry.role = Role::Config;
        }
    }
    let packages = super::split(tree);
    let present: Vec<Package> = packages.keys().copied().collect();
    let deb = |(package, entries)| Deb { contents, package, present: &present }.make(entries);
    packages.into_iter().map(deb).collect()
}

fn name(package: Package) -> String {
    match package {
        Package::Runtime => format!("libcoprthr{}", workspace::SO_VERSION),
        Package::Development => "libcoprthr-dev".into(),
        Package::Compiler => "coprthr-compiler".into(),
        Package::Tools => "coprthr-tools".into(),
        Package::Server => "coprthr-server".into(),
    }
}

fn doc_dir(package: Package) -> PathBuf {
    Path::new("/usr/share/doc").join(name(package))
}

struct Deb<'a> {
    contents: &'a Contents<'a>,
    package: Package,
    present: &'a [Package],
}

impl Deb<'_> {
    fn make(&self, mut entries: Vec<Entry>) -> Result<Made> {
        entries.extend(self.documents()?);
        let control = self.control_archive(&entries)?;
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
            ("control.tar.gz", control),
            ("data.tar.gz", data.compressed()?),
        ] {
            let mut header = ar::Header::new(member.into(), bytes.len() as u64);
            header.set_mode(0o100644);
            header.set_mtime(self.contents.time);
            deb.append(&header, &bytes[..])?;
        }
        let file = format!("{}_{}_{}.deb", name(self.package), self.version(), self.architecture());
        Ok(Made { file, bytes: deb.into_inner()?, entries })
    }

    fn version(&self) -> String {
        format!("{}-1", self.contents.version.with_tilde())
    }

    fn architecture(&self) -> &'static str {
        match self.contents.target.arch {
            Arch::X86_64 => "amd64",
            Arch::I686 => "i386",
            Arch::Aarch64 => "arm64",
            Arch::Armv7 => "armhf",
        }
    }

    fn documents(&self) -> Result<[Entry; 2]> {
        let contents = self.contents;
        let changelog = format!(
            "coprthr ({}) unstable; urgency=medium\n\n  * Package version {} of the SDK.\n\n -- {}  {}\n",
            self.version(),
            contents.version,
            contents.maintainer,
            contents.date("%a, %d %b %Y %H:%M:%S +0000")?
        );
        let mit = files::read_text(&workspace::root().join("LICENSE-MIT"))?;
        let year = contents.date("%Y")?;
        let copyright = template::substitute(COPYRIGHT, |name| match name {
            "mit" => Some(mit.clone()),
            "year" => Some(year.clone()),
            "notices" => Some(doc_dir(Package::Runtime).join(licences::FILE).display().to_string()),
            _ => None,
        });
        let document = |name, bytes| {
            Entry::file(doc_dir(self.package).join(name), bytes, self.package, Role::Data)
        };
        Ok([
            document("changelog.Debian.gz", archive::gzip(changelog.as_bytes())?),
            document("copyright", copyright.into()),
        ])
    }

    fn control_archive(&self, entries: &[Entry]) -> Result<Vec<u8>> {
        let (package, version) = (name(self.package), self.contents.version.with_tilde());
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
                shlibs += &format!("{library} {number} {package} (>= {version})\n");
            }
        }
        let triggers = if shlibs.is_empty() { "" } else { "activate-noawait ldconfig\n" };

        let mut tar = Tar::new(self.contents.time, "root");
        tar.folder(".")?;
        let members = [
            ("conffiles", conffiles),
            ("control", self.control(entries)?),
            ("md5sums", md5sums),
            ("shlibs", shlibs),
            ("triggers", triggers.into()),
        ];
        for (member, text) in members.iter().filter(|(_, text)| !text.is_empty()) {
            tar.file(&format!("./{member}"), 0o644, text.as_bytes())?;
        }
        tar.compressed()
    }

    fn control(&self, entries: &[Entry]) -> Result<String> {
        let (summary, sentence) = self.package.description();
        let (required, recommended) = self.package.relations();
        let ours = |packages: &[Package]| -> Vec<String> {
            let present = packages.iter().filter(|package| self.present.contains(package));
            present.map(|&package| format!("{} (= {})", name(package), self.version())).collect()
        };
        let kibibytes: usize =
            entries.iter().map(|entry| entry.bytes().len().div_ceil(1024).max(1)).sum();
        let is_driver = self.package == Package::Runtime
            && component::registers_driver(self.contents.build.plan);
        let section = match self.package {
            Package::Runtime => "libs",
            Package::Development => "libdevel",
            Package::Compiler | Package::Tools => "devel",
            Package::Server => "net",
        };
        let fields = [
            ("Package", name(self.package)),
            ("Source", "coprthr".into()),
            ("Version", self.version()),
            ("Architecture", self.architecture().into()),
            ("Maintainer", self.contents.maintainer.clone()),
            ("Installed-Size", (kibibytes + super::folders(entries).len()).to_string()),
            ("Depends", [ours(required), self.system_packages(entries)?].concat().join(", ")),
            ("Recommends", ours(recommended).join(", ")),
            ("Provides", if is_driver { "opencl-icd" } else { "" }.into()),
            ("Section", section.into()),
            ("Priority", "optional".into()),
            ("Description", format!("{summary}\n{ABOUT}\n.\n{sentence}").replace('\n', "\n ")),
        ];
        let present = fields.iter().filter(|(_, value)| !value.is_empty());
        Ok(present.map(|(field, value)| format!("{field}: {value}\n")).collect())
    }

    fn system_packages(&self, entries: &[Entry]) -> Result<Vec<String>> {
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
                    name(self.package)
                ),
            };
            packages.insert(package.into());
        }
        // Each clang brings its own libLLVM.
        let versions = self.contents.build.plan.tools.llvm.iter().flat_map(Llvm::usable_versions);
        let any_clang =
            Vec::from_iter(versions.map(|version| format!("clang-{version}"))).join(" | ");
        let unlinked = match self.package {
            Package::Compiler => Some(any_clang.as_str()),
            Package::Development if self.contents.build.plan.is_on("enable-libocl") => {
                Some("opencl-c-headers | opencl-headers")
            }
            Package::Development => Some("ocl-icd-opencl-dev | opencl-dev"),
            _ => None,
        };
        Ok(packages.into_iter().chain(unlinked.map(String::from)).collect())
    }
}
