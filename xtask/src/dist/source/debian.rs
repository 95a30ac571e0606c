//! The Debian source package, which debhelper builds into the same debs as `dist` makes.

use super::{OLDEST_RUST, Source};
use crate::component::Package;
use crate::dist::archive::Tar;
use crate::dist::deb::documents;
use crate::dist::deb::part::{self, Fields, Part, Relations};
use crate::dist::{maintainer, service};
use crate::{files, workspace};
use anyhow::Result;
use coprthr_support::llvm::VERSIONS;
use md5::{Digest, Md5};

const ARCHITECTURES: &str = "amd64 arm64 armhf i386";
/// The build profile that takes the cargo on PATH, where the system's is too old.
const OWN_RUST: &str = "pkg.coprthr.own-rust";

/// Each file with its name.
pub fn make(source: &Source) -> Result<Vec<(String, Vec<u8>)>> {
    let version = documents::version(source.version);
    let mut made = vec![
        (format!("coprthr_{}.orig.tar.gz", source.version.with_tilde()), source.archive.clone()),
        (format!("coprthr_{version}.debian.tar.gz"), debian_folder(source)?),
    ];
    let list = |sum: fn(&[u8]) -> String| -> String {
        made.iter()
            .map(|(name, bytes)| format!("\n{} {} {name}", sum(bytes), bytes.len()))
            .collect()
    };
    let mut fields = vec![("Format", "3.0 (quilt)".into())];
    fields.extend(source_fields());
    fields.extend([
        ("Binary", Part::ALL.map(Part::name).join(", ")),
        ("Architecture", ARCHITECTURES.into()),
        ("Version", version.clone()),
        ("Checksums-Sha1", list(|bytes| hex::encode(sha1::Sha1::digest(bytes)))),
        ("Checksums-Sha256", list(files::sha256)),
        ("Files", list(|bytes| hex::encode(Md5::digest(bytes)))),
    ]);
    made.push((format!("coprthr_{version}.dsc"), part::paragraph(&fields).into()));
    Ok(made)
}

fn debian_folder(source: &Source) -> Result<Vec<u8>> {
    let mut entries = vec![
        super::text("changelog", documents::changelog(source.version, source.time)?),
        super::text("control", control()),
        super::text("copyright", documents::copyright(source.time)?),
    ];
    for (script, text) in service::for_deb() {
        let name = format!("{}.{script}", Part::Of(Package::Server).name());
        entries.push(super::text(name, text + "\n#DEBHELPER#\n"));
    }
    let folder = workspace::root().join("packaging/deb/source");
    for file in files::matching(&folder, "**/*").iter().filter(|file| file.is_file()) {
        let name = file.strip_prefix(&folder)?.to_string_lossy();
        entries.push(super::read(file, name.replace("@so_version@", workspace::SO_VERSION))?);
    }
    let mut tar = Tar::new(source.time, "root");
    tar.folder("debian")?;
    tar.tree("debian/", &entries)?;
    tar.compressed()
}

fn source_fields() -> Fields {
    let rust = ["cargo", "rustc"].map(|name| format!("{name} (>= {OLDEST_RUST}) <!{OWN_RUST}>"));
    let others = ["debhelper-compat (= 13)", "gfortran", "pkgconf", part::HEADERS].join(", ");
    vec![
        ("Source", "coprthr".into()),
        ("Maintainer", maintainer()),
        ("Standards-Version", "4.6.2".into()),
        ("Build-Depends", format!("{others}, {}, {}", clang(), rust.join(", "))),
    ]
}

/// An SDK that is built with the oldest version can use every other.
fn clang() -> String {
    format!("clang-{}", VERSIONS.start())
}

fn control() -> String {
    let mut head = source_fields();
    let more = [("Section", "devel"), ("Priority", "optional"), ("Rules-Requires-Root", "no")];
    head.extend(more.map(|(field, value)| (field, value.into())));
    let binary = |part: Part| {
        let mut depends = vec!["${shlibs:Depends}".into(), "${misc:Depends}".into()];
        depends.extend(match part {
            Part::Of(Package::Compiler) => Some(part::any_clang(VERSIONS)),
            Part::Of(Package::Development) => Some(part::HEADERS.into()),
            Part::Of(Package::Server) => Some(part::USERADD.into()),
            _ => None,
        });
        let version = "${binary:Version}".into();
        let relations = Relations { version, present: &Part::ALL, depends, recommends: Vec::new() };
        let mut fields = vec![("Package", part.name()), ("Architecture", ARCHITECTURES.into())];
        fields.extend((part == Part::Registration).then(|| ("Provides", "opencl-icd".into())));
        part::paragraph(&[fields, part.fields(relations)].concat())
    };
    format!("{}\n{}", part::paragraph(&head), Part::ALL.map(binary).join("\n"))
}
