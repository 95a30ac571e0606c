//! FreeBSD's package: two manifests, then the files under their absolute names.

use super::archive::{self, Tar};
use super::linkage::Needs;
use super::{ABOUT, Contents, Made, SUMMARY};
use crate::component::Package;
use crate::files;
use crate::layout::{Layout, system_config};
use crate::stage::{Content, Entry, Role};
use crate::target::Arch;
use anyhow::Result;
use coprthr_support::llvm::in_words;
use serde_json::{Value, json};

const PREFIX: &str = "/usr/local";

pub(super) fn make(contents: &Contents) -> Result<Vec<Made>> {
    let standard = Layout::standard(PREFIX, "lib", system_config(contents.target));
    let layout = Layout { pkg_config: standard.prefix.join("libdata/pkgconfig"), ..standard };
    let mut entries = contents.tree(&layout)?;
    archive::compress_below(&layout.man, &mut entries)?;
    let name = |entry: &Entry| entry.path.to_string_lossy().into_owned();

    let mut manifest = compact_manifest(contents, &entries)?;
    let mut tar = Tar::new(contents.time, "wheel");
    tar.file("+COMPACT_MANIFEST", 0o644, manifest.to_string().as_bytes())?;
    manifest["files"] = entries.iter().map(|entry| (name(entry), checksum(entry))).collect();
    manifest["config"] =
        entries.iter().filter(|entry| entry.role == Role::Config).map(name).collect();
    if entries.iter().any(|entry| entry.package == Package::Server) {
        manifest["scripts"] = json!({ "pre-deinstall": super::service::FOR_FREEBSD });
    }
    tar.file("+MANIFEST", 0o644, manifest.to_string().as_bytes())?;
    entries.iter().try_for_each(|entry| tar.entry(&name(entry), entry))?;
    let file = format!("coprthr-{}.pkg", contents.version.for_freebsd());
    Ok(vec![Made { file, bytes: tar.compressed()?, entries }])
}

fn compact_manifest(contents: &Contents, entries: &[Entry]) -> Result<Value> {
    // pkg installs the repository's version of a dependency, whichever is written here.
    let ports = json!({ "opencl": { "origin": "devel/opencl", "version": "3.0" } });
    // A dependency can name only one port, and any of several will do.
    let advice = contents.build.plan.tools.llvm.iter().map(|llvm| {
        let (versions, oldest) = (in_words(llvm.usable_versions()), llvm.version);
        json!({ "message": format!("Compiling kernels needs LLVM {versions}: pkg install llvm{oldest}") })
    });
    let libraries = entries.iter().filter(|entry| entry.role == Role::SharedLibrary);
    let provided: Vec<_> = libraries.filter_map(|entry| entry.path.file_name()?.to_str()).collect();
    let required: Vec<_> =
        Needs::of(entries)?.of_system(contents.build.plan).0.into_keys().collect();
    let arch = if contents.target.arch == Arch::X86_64 { "amd64" } else { "aarch64" };
    Ok(json!({
        "name": "coprthr",
        "origin": "devel/coprthr",
        "version": contents.version.for_freebsd(),
        "comment": SUMMARY,
        "desc": ABOUT,
        "maintainer": contents.maintainer.split(['<', '>']).nth(1),
        "www": "UNKNOWN",
        // pkg reads this as a pattern.
        "abi": format!("FreeBSD:1[45]:{arch}"),
        "prefix": PREFIX,
        "messages": Vec::from_iter(advice),
        "flatsize": entries.iter().map(|entry| entry.bytes().len()).sum::<usize>(),
        "licenselogic": "or",
        "licenses": ["MIT", "APACHE20"],
        "categories": ["devel"],
        "deps": ports,
        "shlibs_provided": provided,
        "shlibs_required": required,
    }))
}

/// `1$` marks SHA-256 in hexadecimal. A link's is that of its target's name.
fn checksum(entry: &Entry) -> String {
    let bytes = match &entry.content {
        Content::File(bytes) => bytes,
        Content::Link(target) => target.as_bytes(),
    };
    format!("1${}", files::sha256(bytes))
}
