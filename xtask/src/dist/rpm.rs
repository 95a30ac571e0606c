//! RPM packages, named and laid out as Fedora's are.

use super::linkage::{self, Needs};
use super::{ABOUT, Contents, LICENCE, Made, archive};
use crate::component::Package;
use crate::layout::Layout;
use crate::plan::Llvm;
use crate::stage::{Content, Entry, Role};
use crate::target::Arch;
use anyhow::Result;
use rpm::{BuildConfig, CompressionType, Dependency, FileOptions, PackageBuilder};
use std::collections::BTreeSet;
use std::path::Path;

const RELEASE: &str = "1";
const LDCONFIG: &str = "/sbin/ldconfig";

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let layout =
        Layout::standard("/usr", if contents.target.is_64_bit() { "lib64" } else { "lib" }, "/etc");
    let mut tree = contents.tree(&layout)?;
    archive::compress_below(&layout.man, &mut tree)?;
    let packages = super::split(tree);
    let present: Vec<Package> = packages.keys().copied().collect();
    let rpm = |(package, entries)| {
        Rpm { contents, layout: &layout, package, present: &present }.make(entries)
    };
    packages.into_iter().map(rpm).collect()
}

fn name(package: Package) -> &'static str {
    match package {
        Package::Runtime => "coprthr-libs",
        Package::Development => "coprthr-devel",
        Package::Compiler => "coprthr-compiler",
        Package::Tools => "coprthr-tools",
        Package::Server => "coprthr-server",
    }
}

struct Rpm<'a> {
    contents: &'a Contents<'a>,
    layout: &'a Layout,
    package: Package,
    present: &'a [Package],
}

impl Rpm<'_> {
    fn make(&self, entries: Vec<Entry>) -> Result<Made> {
        let (name, version) = (name(self.package), self.contents.version.with_tilde());
        let arch = match self.contents.target.arch {
            Arch::Armv7 => "armv7hl",
            _ => self.contents.target.cpu(),
        };
        let (summary, sentence) = self.package.description();
        let config = BuildConfig::v4()
            .compression(CompressionType::Gzip)
            .source_date(u32::try_from(self.contents.time)?);
        let mut builder = PackageBuilder::new(name, &version, LICENCE, arch, summary);
        builder.using_config(config).release(RELEASE).packager(&self.contents.maintainer);
        builder.description(format!("{ABOUT}\n\n{sentence}"));
        self.add_files(&mut builder, &entries)?;
        self.add_relations(&mut builder, &entries)?;
        let mut bytes = Vec::new();
        builder.build()?.write(&mut bytes)?;
        Ok(Made { file: format!("{name}-{version}-{RELEASE}.{arch}.rpm"), bytes, entries })
    }

    fn add_files(&self, builder: &mut PackageBuilder, entries: &[Entry]) -> Result<()> {
        for folder in super::folders(entries).iter().filter(|folder| self.owns(folder)) {
            builder
                .with_dir_entry(FileOptions::dir(folder.to_string_lossy()).permissions(0o755))?;
        }
        for entry in entries {
            let path = entry.path.to_string_lossy();
            if let Content::Link(target) = &entry.content {
                builder.with_symlink(FileOptions::symlink(path, target))?;
                continue;
            }
            let options = FileOptions::new(&*path).permissions(u16::try_from(entry.mode())?);
            let is_below = |folder| entry.path.starts_with(folder);
            let options = if is_below(&self.layout.config) {
                options.config().noreplace()
            } else if path.contains("LICENSE") {
                options.license()
            } else if is_below(&self.layout.doc) || is_below(&self.layout.man) {
                options.doc()
            } else {
                options
            };
            builder.with_file_contents(entry.bytes(), options)?;
        }
        Ok(())
    }

    /// The base system owns the standard folders. Any other must go when the package does.
    fn owns(&self, folder: &Path) -> bool {
        let Layout { bin, pkg_config, include, config, data, man, .. } = self.layout;
        let standard = [bin, pkg_config, include, config, &data.join("doc")];
        !standard.iter().any(|standard| standard.starts_with(folder)) && !folder.starts_with(man)
    }

    fn add_relations(&self, builder: &mut PackageBuilder, entries: &[Entry]) -> Result<()> {
        let version = format!("{}-{RELEASE}", self.contents.version.with_tilde());
        let (required, recommended) = self.package.relations();
        for &package in self.present {
            if required.contains(&package) {
                builder.requires(Dependency::eq(name(package), &version));
            } else if recommended.contains(&package) {
                builder.recommends(Dependency::eq(name(package), &version));
            }
        }
        for (soname, versions) in Needs::of(entries)?.0 {
            for capability in self.capabilities(&soname, versions) {
                builder.requires(Dependency::any(capability));
            }
        }
        for entry in entries {
            let file = entry.path.file_name().unwrap_or_default().to_string_lossy();
            if entry.role == Role::SharedLibrary {
                let versions = linkage::defined_versions(entry.bytes())?;
                for capability in self.capabilities(&file, versions) {
                    builder.provides(Dependency::any(capability));
                }
            } else if let Some(module) = file.strip_suffix(".pc") {
                let version = self.contents.version.with_tilde();
                builder.provides(Dependency::eq(format!("pkgconfig({module})"), version));
            }
        }

        match self.package {
            Package::Runtime => {
                builder.post_install_script(LDCONFIG).post_uninstall_script(LDCONFIG)
            }
            Package::Compiler => {
                let versions =
                    self.contents.build.plan.tools.llvm.iter().flat_map(Llvm::usable_versions);
                let any =
                    Vec::from_iter(versions.map(|version| format!("/usr/bin/clang-{version}")));
                builder.requires(Dependency::rpmlib("RichDependencies", "4.12.0-1"));
                builder.requires(Dependency::any(format!("({})", any.join(" or "))))
            }
            Package::Development => builder.requires(Dependency::any("opencl-headers")),
            Package::Tools | Package::Server => builder,
        };
        Ok(())
    }

    /// A library and its symbol versions, spelled as rpm's own dependency generator does.
    fn capabilities(
        &self,
        soname: &str,
        versions: impl IntoIterator<Item = String>,
    ) -> BTreeSet<String> {
        let (whole, mark) =
            if self.contents.target.is_64_bit() { ("()", "(64bit)") } else { ("", "") };
        let versioned = versions.into_iter().map(|version| format!("{soname}({version}){mark}"));
        versioned.chain([format!("{soname}{whole}{mark}")]).collect()
    }
}
