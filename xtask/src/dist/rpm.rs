//! RPM packages, named and laid out as Fedora's are.

use super::deb::part::Part;
use super::linkage::{self, Needs};
use super::{ABOUT, Contents, LICENCE, Made, archive, debug, service};
use crate::component::Package;
use crate::layout::Layout;
use crate::plan::Llvm;
use crate::stage::{Content, Entry, Role};
use crate::target::Arch;
use anyhow::Result;
use rpm::{BuildConfig, CompressionWithLevel, Dependency, FileOptions, PackageBuilder, Scriptlet};
use std::collections::BTreeSet;
use std::path::Path;

const RELEASE: &str = "1";
/// In place of the real one, which would differ from one build to the next.
pub(super) const BUILD_HOST: &str = "packages.invalid";
pub(super) const GROUP: &str = "Development/Libraries";
pub(super) const HEADERS: &str = "opencl-headers";
pub(super) const USERADD: &str = "shadow-utils";
/// What 2.0.0 called the package of the libraries.
pub(super) const FORMER_NAME: &str = "coprthr-libs";
const LDCONFIG: &str = "/sbin/ldconfig";

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let layout =
        Layout::standard("/usr", if contents.target.is_64_bit() { "lib64" } else { "lib" }, "/etc");
    let mut tree = contents.tree(&layout)?;
    archive::compress_below(&layout.man, &mut tree)?;
    let licence_dir = layout.data.join(format!("licenses/coprthr-{}", contents.version));
    for entry in tree.iter_mut().filter(|entry| is_licence(entry)) {
        entry.path = licence_dir.join(entry.path.strip_prefix(&layout.doc)?);
    }
    let packages = super::split(tree);
    let present: Vec<Package> = packages.keys().copied().collect();
    let mut made = Vec::new();
    for (package, mut entries) in packages {
        let rpm = Rpm { contents, layout: &layout, package, present: &present };
        if package == Package::Runtime {
            let settings = entries.extract_if(.., |entry| entry.path.starts_with(&layout.config));
            made.push(rpm.registration(settings.collect())?);
        }
        made.extend(rpm.debug_symbols(&entries)?);
        made.push(rpm.make(entries)?);
    }
    Ok(made)
}

pub(super) fn any_clang(versions: impl Iterator<Item = u32>) -> String {
    let programs = Vec::from_iter(versions.map(|version| format!("/usr/bin/clang-{version}")));
    format!("({})", programs.join(" or "))
}

/// An rpm's summary starts with a capital, unlike a deb's.
pub(super) fn heading(summary: &str) -> String {
    summary[..1].to_uppercase() + &summary[1..]
}

fn is_licence(entry: &Entry) -> bool {
    entry.package == Package::Runtime && entry.path.to_string_lossy().contains("LICENSE")
}

/// Two packages that own a folder must agree on its mode, so ours own only the SDK's folders.
fn is_ours(folder: &Path) -> bool {
    folder.iter().any(|name| name.to_string_lossy().starts_with("coprthr") || name == "CLETE")
}

pub(super) fn name(package: Package) -> &'static str {
    match package {
        Package::Runtime => "coprthr",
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
        let (summary, sentence) = self.package.description();
        let description = format!("{ABOUT}\n\n{sentence}");
        let mut builder = self.builder(name(self.package), summary, description)?;
        self.add_relations(&mut builder, &entries)?;
        self.add_scripts(&mut builder);
        self.pack(name(self.package), builder, entries)
    }

    fn registration(&self, entries: Vec<Entry>) -> Result<Made> {
        let (summary, sentence) = Part::Registration.description();
        let name = Part::Registration.name();
        let mut builder = self.builder(&name, summary, format!("{ABOUT}\n\n{sentence}"))?;
        let version = format!("{}-{RELEASE}", self.contents.version.with_tilde());
        builder.requires(Dependency::eq(self::name(Package::Runtime), version));
        self.pack(&name, builder, entries)
    }

    fn debug_symbols(&self, binaries: &[Entry]) -> Result<Option<Made>> {
        let (ids, entries) = debug::symbols(self.contents.build, binaries)?;
        if entries.is_empty() {
            return Ok(None);
        }
        let (parent, name) = (name(self.package), format!("{}-debuginfo", name(self.package)));
        let description = format!("This package lets debuggers name the code of {parent}.");
        let mut builder =
            self.builder(&name, &format!("debug symbols for {parent}"), description)?;
        for id in ids {
            builder.provides(Dependency::eq("debuginfo(build-id)", id));
        }
        self.pack(&name, builder, entries).map(|made| Some(debug::in_folder(made)))
    }

    fn builder(&self, name: &str, summary: &str, description: String) -> Result<PackageBuilder> {
        let Contents { version, maintainer, .. } = self.contents;
        let time = u32::try_from(self.contents.time)?;
        let config = BuildConfig::v4().compression(CompressionWithLevel::Gzip(6)).source_date(time);
        let mut builder = PackageBuilder::new(
            name,
            &version.with_tilde(),
            LICENCE,
            self.arch(name),
            &heading(summary),
        );
        builder.using_config(config).release(RELEASE).packager(maintainer);
        builder.description(description).group(GROUP).build_host(BUILD_HOST);
        let author = format!("{maintainer} - {}-{RELEASE}", version.with_tilde());
        builder.add_changelog_entry(
            author,
            format!("- Package version {version} of the SDK."),
            time,
        );
        Ok(builder)
    }

    fn pack(&self, name: &str, mut builder: PackageBuilder, entries: Vec<Entry>) -> Result<Made> {
        self.add_files(&mut builder, &entries)?;
        let mut bytes = Vec::new();
        builder.build()?.write(&mut bytes)?;
        let (version, arch) = (self.contents.version.with_tilde(), self.arch(name));
        Ok(Made { file: format!("{name}-{version}-{RELEASE}.{arch}.rpm"), bytes, entries })
    }

    fn arch(&self, name: &str) -> &'static str {
        match self.contents.target.arch {
            _ if name == Part::Registration.name() => "noarch",
            Arch::Armv7 => "armv7hl",
            _ => self.contents.target.cpu(),
        }
    }

    fn add_scripts(&self, builder: &mut PackageBuilder) {
        let shell = |script| Scriptlet::new(script).prog(vec!["/bin/sh"]);
        if self.package == Package::Runtime {
            builder.post_install_script(shell(LDCONFIG)).post_uninstall_script(shell(LDCONFIG));
        } else if self.package == Package::Server {
            let [pre, preun, postun] = service::for_rpm().map(shell);
            builder
                .pre_install_script(pre)
                .pre_uninstall_script(preun)
                .post_uninstall_script(postun);
            builder.requires(Dependency::script_pre(USERADD));
        }
    }

    fn add_files(&self, builder: &mut PackageBuilder, entries: &[Entry]) -> Result<()> {
        for folder in super::folders(entries).iter().filter(|folder| is_ours(folder)) {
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
            } else if is_licence(entry) {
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

        if self.package == Package::Runtime {
            builder.requires(Dependency::eq(Part::Registration.name(), &version));
            builder.provides(Dependency::eq(FORMER_NAME, &version));
            builder.obsoletes(Dependency::less(FORMER_NAME, &version));
        } else if self.package == Package::Compiler {
            let versions =
                self.contents.build.plan.tools.llvm.iter().flat_map(Llvm::usable_versions);
            builder.requires(Dependency::rpmlib("RichDependencies", "4.12.0-1"));
            builder.requires(Dependency::any(any_clang(versions)));
        } else if self.package == Package::Development {
            builder.requires(Dependency::any(HEADERS));
        }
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
