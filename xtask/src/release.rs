//! `release`: every package of one version, with checksums, a manifest and a bill of materials.
//! It checks first, tags last, and never pushes.

use crate::configure::Request;
use crate::dist::licences::{self, Dependency};
use crate::dist::version::Version;
use crate::dist::{self, Artifact, Order};
use crate::plan::Plan;
use crate::problem::{Problem, Problems};
use crate::process::Run;
use crate::{files, ui, workspace};
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFEST_VERSION: u32 = 1;
const PROFILES: &str = "linux-x86_64,linux-aarch64,linux-i686,parallella,freebsd,windows";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Make the checks and show the plan, but build and tag nothing
    #[arg(long)]
    dry_run: bool,
    /// The profiles to package
    #[arg(long, value_delimiter = ',', default_value = PROFILES, value_name = "PROFILE")]
    profiles: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let version = Version::parse(workspace::VERSION)?;
    let tag = format!("v{version}");
    let out = workspace::target_dir().join("dist").join(&tag);
    let mut problems = check_sources(&version, &tag)?;
    let plans = plans(&arguments.profiles, &mut problems)?;
    ui::print(format!("Release {version}, into {}:", workspace::shown(&out)));
    for plan in &plans {
        let formats: Vec<&str> = plan.formats.iter().map(|format| format.name()).collect();
        ui::print(format!(
            "  {:<15}{:<32}{}",
            plan.profile,
            plan.target.rust_triple(),
            formats.join(", ")
        ));
    }
    ui::print(format!("  then SHA256SUMS, manifest.json, sbom.cdx.json, and the tag {tag}"));
    problems.into_result()?;
    if arguments.dry_run {
        ui::status("Checked", "this was a dry run, so nothing was built or tagged");
        return Ok(());
    }

    let commit = git(&["rev-parse", "HEAD"])?;
    files::fresh_dir(&out)?;
    let (mut artifacts, mut dependencies) = (Vec::new(), BTreeSet::new());
    for plan in &plans {
        let order = Order {
            formats: &plan.formats,
            version: &version,
            cargo_flags: &["--locked"],
            out: &out,
        };
        let build_dir = workspace::target_dir().join("release-build").join(plan.target.name());
        artifacts.extend(dist::run(plan, &build_dir, &order)?);
        dependencies.extend(licences::dependencies(plan, order.cargo_flags)?);
    }
    write_records(&out, &version, &commit, &artifacts, &dependencies)?;
    // The builds take long, and the tag must name what they built.
    check_sources(&version, &tag)?.into_result()?;
    git(&["tag", "--annotate", "--message", &format!("coprthr {version}"), &tag, &commit])?;
    ui::status("Tagged", format!("{tag}; to publish it: git push origin {tag}"));
    Ok(())
}

fn check_sources(version: &Version, tag: &str) -> Result<Problems> {
    let mut problems = Problems::default();
    let changes = git(&["status", "--porcelain"])?;
    if !changes.is_empty() {
        let what =
            format!("the working tree is not clean:\n    {}", changes.replace('\n', "\n    "));
        problems.push(Problem::new(what).fix("commit or remove those changes"));
    }
    if !git(&["tag", "--list", tag])?.is_empty() {
        problems.push(
            Problem::new(format!("the tag {tag} exists")).fix("raise the version in Cargo.toml"),
        );
    }
    if git(&["var", "GIT_COMMITTER_IDENT"]).is_err() {
        problems.push(
            Problem::new("git does not know who tags")
                .fix("set user.name and user.email with `git config`"),
        );
    }
    for member in licences::members()?.iter().filter(|member| member.version != workspace::VERSION)
    {
        let what = format!("{} has version {}, not {version}", member.name, member.version);
        problems.push(Problem::new(what).fix("give it `version.workspace = true`"));
    }
    if !notes(version).is_file() {
        let problem = Problem::new(format!("version {} has no release notes", version.release()));
        problems.push(problem.fix(format!("write {}", workspace::shown(&notes(version)))));
    }
    Ok(problems)
}

/// A candidate has the notes of its release.
fn notes(version: &Version) -> PathBuf {
    workspace::root().join(format!("release-notes/{}.md", version.release()))
}

fn plans(profiles: &[String], problems: &mut Problems) -> Result<Vec<Plan>> {
    let mut plans: Vec<Plan> = Vec::new();
    for profile in profiles {
        match Request::new(profile, Vec::new()).plan() {
            Ok((plan, _)) if plans.iter().any(|other| other.target == plan.target) => {
                let what = format!(
                    "profile {profile} would overwrite another's packages for {}",
                    plan.target.name()
                );
                problems.push(Problem::new(what).fix("name one profile for each target"));
            }
            Ok((plan, _)) => {
                problems.0.extend(dist::check(plan.target, &plan.formats).0);
                plans.push(plan);
            }
            Err(error) => problems.0.extend(error.downcast::<Problems>()?.0),
        }
    }
    Ok(plans)
}

fn write_records(
    out: &Path,
    version: &Version,
    commit: &str,
    artifacts: &[Artifact],
    dependencies: &BTreeSet<Dependency>,
) -> Result<()> {
    let manifest = json!({
        "version": MANIFEST_VERSION,
        "release": version.to_string(),
        "commit": commit,
        "source_date_epoch": dist::source_date()?,
        "rustc": crate::probe::rust::Rust::probe()?.release,
        "packages": artifacts,
    });
    files::write_json(&out.join("manifest.json"), &manifest)?;
    files::write_json(&out.join("sbom.cdx.json"), &bill_of_materials(version, dependencies))?;
    files::write(&out.join("release-notes.md"), files::read(&notes(version))?)?;
    let line = |file: &PathBuf| {
        Ok(format!("{}  {}\n", files::sha256_of_file(&out.join(file))?, file.display()))
    };
    files::write(
        &out.join("SHA256SUMS"),
        files::below(out)?.iter().map(line).collect::<Result<String>>()?,
    )
}

/// In CycloneDX's format.
fn bill_of_materials(version: &Version, dependencies: &BTreeSet<Dependency>) -> Value {
    let component = |Dependency { name, version, license, .. }: &Dependency| {
        // Older crates write `MIT/Apache-2.0`, which is not an SPDX expression.
        let licences: Vec<Value> =
            license.iter().map(|text| json!({ "expression": text.replace('/', " OR ") })).collect();
        let purl = format!("pkg:cargo/{name}@{}", version.replace('+', "%2B"));
        json!({ "type": "library", "name": name, "version": version, "purl": purl, "licenses": licences })
    };
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": { "component": {
            "type": "library",
            "name": "coprthr",
            "version": version.to_string(),
            "licenses": [{ "expression": env!("CARGO_PKG_LICENSE") }],
        } },
        "components": dependencies.iter().map(component).collect::<Vec<_>>(),
    })
}

fn git(words: &[&str]) -> Result<String> {
    Ok(Command::new("git").current_dir(workspace::root()).args(words).read()?.trim_end().into())
}
