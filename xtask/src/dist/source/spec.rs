//! The source rpm, which rpmbuild builds into the same rpms as `dist` makes.

use super::{OLDEST_RUST, Source};
use crate::component::Package::{self, Compiler, Development, Runtime, Server, Tools};
use crate::dist::deb::part::Part;
use crate::dist::{ABOUT, LICENCE, SUMMARY, date, maintainer, rpm, service};
use crate::files;
use crate::process::Run;
use crate::stage::template;
use anyhow::Result;
use coprthr_support::llvm::VERSIONS;
use std::process::Command;

const SPEC: &str = include_str!("../../../../packaging/rpm/coprthr.spec");

/// The file with its name.
pub fn make(source: &Source) -> Result<(String, Vec<u8>)> {
    let scratch = tempfile::tempdir()?;
    let (top, archive) = (scratch.path(), format!("{}.tar.gz", super::folder(source.version)));
    files::write(&top.join("SOURCES").join(archive), &source.archive)?;
    files::write(&top.join("coprthr.spec"), text(source)?)?;
    let mut rpmbuild = Command::new("rpmbuild");
    rpmbuild.env("SOURCE_DATE_EPOCH", source.time.to_string());
    for definition in [
        &format!("_topdir {}", top.display()),
        &format!("_buildhost {}", rpm::BUILD_HOST),
        &format!("packager {}", maintainer().replace('%', "%%")),
        "use_source_date_epoch_as_buildtime 1",
        "clamp_mtime_to_source_date_epoch 1",
        "_source_payload w1.gzdio",
        "dist %{nil}",
    ] {
        rpmbuild.args(["--define", definition]);
    }
    rpmbuild.args(["-bs", "--nodeps"]).arg(top.join("coprthr.spec")).read()?;
    let name = format!("coprthr-{}-1.src.rpm", source.version.with_tilde());
    let bytes = files::read(&top.join("SRPMS").join(&name))?;
    Ok((name, bytes))
}

fn text(source: &Source) -> Result<String> {
    let [pre, preun, postun] = service::for_rpm();
    let values = [
        ("version", source.version.with_tilde()),
        ("folder", super::folder(source.version)),
        ("summary", SUMMARY.into()),
        ("about", ABOUT.into()),
        ("licence", LICENCE.into()),
        ("group", rpm::GROUP.into()),
        ("maintainer", maintainer().replace('%', "%%")),
        ("date", date(source.time, "%a %b %d %Y")?),
        ("rust", OLDEST_RUST.into()),
        ("clang", rpm::any_clang(VERSIONS)),
        ("llvm_versions", Vec::from_iter(VERSIONS.map(|version| version.to_string())).join(" ")),
        ("packages", [Development, Compiler, Tools, Server].map(package).join("\n")),
        ("icd_summary", rpm::heading(Part::Registration.description().0)),
        ("icd_sentence", Part::Registration.description().1.into()),
        ("former_name", rpm::FORMER_NAME.into()),
        ("pre", pre.into()),
        ("preun", preun.into()),
        ("postun", postun.into()),
    ];
    let value = |name: &str| Some(values.iter().find(|(known, _)| *known == name)?.1.clone());
    Ok(template::substitute(SPEC, value))
}

fn package(package: Package) -> String {
    let name = rpm::name(package).trim_start_matches("coprthr-");
    let (summary, sentence) = package.description();
    let mut lines = vec![format!("%package {name}"), format!("Summary: {}", rpm::heading(summary))];
    let (required, recommended) = package.relations();
    for (field, others) in [("Requires", required), ("Recommends", recommended)] {
        let line = |&other| format!("{field}: {} = %{{version}}-%{{release}}", rpm::name(other));
        lines.extend(others.iter().map(line));
    }
    lines.extend(match package {
        Compiler => Some("Requires: %{usable_clang}".into()),
        Development => Some(format!("Requires: {}", rpm::HEADERS)),
        Server => Some(format!("Requires(pre): {}", rpm::USERADD)),
        Runtime | Tools => None,
    });
    format!("{}\n\n%description {name}\n{ABOUT}\n\n{sentence}\n", lines.join("\n"))
}
