//! `release`: every package of one version, with checksums, a manifest and a bill of materials.
//! It checks first, tags last, and never pushes.

use crate::build::cargo;
use crate::configure::Request;
use crate::dist::licences;
use crate::dist::version::Version;
use crate::dist::{self, Artifact, Order};
use crate::plan::Plan;
use crate::problem::{Problem, Problems};
use crate::workspace::{self, git};
use crate::{files, ui};
use anyhow::Result;
use cargo_metadata::Package;
use cyclonedx_bom::models::component::Classification;
use cyclonedx_bom::models::license::{LicenseChoice, Licenses};
use cyclonedx_bom::prelude::*;
use serde_json::json;
use std::path::{Path, PathBuf};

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
        let (triple, formats) = (plan.target.rust_triple(), dist::names(&plan.formats).join(", "));
        ui::print(format!("  {:<15}{triple:<32}{formats}", plan.profile));
    }
    ui::print(format!("  then SHA256SUMS, manifest.json, sbom.cdx.json, and the tag {tag}"));
    problems.into_result()?;
    if arguments.dry_run {
        ui::status("Checked", "this was a dry run, so nothing was built or tagged");
        return Ok(());
    }

    let commit = git(&["rev-parse", "HEAD"])?;
    files::fresh_dir(&out)?;
    let (mut artifacts, mut dependencies) = (Vec::new(), Vec::new());
    for plan in &plans {
        let cargo_flags = &["--locked"];
        let order = Order { formats: &plan.formats, version: &version, cargo_flags, out: &out };
        let build_dir = workspace::target_dir().join("release-build").join(plan.target.name());
        artifacts.extend(dist::run(plan, &build_dir, &order)?);
        dependencies.extend(licences::dependencies(plan, cargo_flags)?);
    }
    files::write(&out.join("sbom.cdx.json"), bill_of_materials(&version, dependencies)?)?;
    write_records(&out, &version, &commit, &artifacts)?;
    // The builds take long, and the tag must name what they built.
    check_sources(&version, &tag)?.into_result()?;
    git(&["tag", "--annotate", "--message", &format!("coprthr {version}"), &tag, &commit])?;
    ui::status("Tagged", format!("{tag}; to publish it: git push origin {tag}"));
    Ok(())
}

fn check_sources(version: &Version, tag: &str) -> Result<Problems> {
    let mut problems = Problems::default();
    let mut refuse = |what: String, fix: &str| problems.push(Problem::new(what).fix(fix));
    let changes = git(&["status", "--porcelain"])?.replace('\n', "\n    ");
    if !changes.is_empty() {
        let what = format!("the working tree is not clean:\n    {changes}");
        refuse(what, "commit or remove those changes");
    }
    if !git(&["tag", "--list", tag])?.is_empty() {
        refuse(format!("the tag {tag} exists"), "raise the version in Cargo.toml");
    }
    if git(&["var", "GIT_COMMITTER_IDENT"]).is_err() {
        let fix = "set user.name and user.email with `git config`";
        refuse("git does not know who tags".into(), fix);
    }
    for Package { name, version: its, .. } in cargo::metadata(&["--no-deps"])?.packages {
        if its.to_string() != workspace::VERSION {
            let what = format!("{name} has version {its}, not {version}");
            refuse(what, "give it `version.workspace = true`");
        }
    }
    if !notes(version).is_file() {
        let what = format!("version {} has no release notes", version.release());
        refuse(what, &format!("write {}", workspace::shown(&notes(version))));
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
                let target = plan.target.name();
                let what =
                    format!("profile {profile} would overwrite another's packages for {target}");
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
    files::write(&out.join("release-notes.md"), files::read(&notes(version))?)?;
    let mut sums = String::new();
    for file in files::matching(out, "*") {
        let name = file.strip_prefix(out)?.display();
        sums += &format!("{}  {name}\n", files::sha256_of_file(&file)?);
    }
    files::write(&out.join("SHA256SUMS"), sums)
}

/// In CycloneDX 1.5. It has no serial number, which would differ from one run to the next.
fn bill_of_materials(version: &Version, mut crates: Vec<Package>) -> Result<Vec<u8>> {
    let library = |name: &str, version: &str, licence: Option<String>| -> Result<_> {
        let mut component = Component::new(Classification::Library, name, version, None);
        let expression = licence.map(SpdxExpression::parse_lax).transpose()?;
        let choices = Vec::from_iter(expression.map(LicenseChoice::Expression));
        component.licenses = Some(Licenses(choices));
        Ok(component)
    };
    crates.sort_by(|a, b| a.id.cmp(&b.id));
    crates.dedup_by(|a, b| a.id == b.id);
    let mut components = Vec::new();
    for Package { name, version, license, .. } in crates {
        let purl = Some(Purl::new("cargo", &name, &version.to_string())?);
        components.push(Component { purl, ..library(&name, &version.to_string(), license)? });
    }
    let sdk = library("coprthr", &version.to_string(), Some(dist::LICENCE.into()))?;
    let bill = Bom {
        serial_number: None,
        metadata: Some(Metadata { component: Some(sdk), ..Metadata::default() }),
        components: Some(Components(components)),
        ..Bom::default()
    };
    let mut json = Vec::new();
    bill.output_as_json(&mut json, SpecVersion::V1_5)?;
    Ok(json)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bill_of_materials_is_valid_repeatable_and_names_each_crate_once() {
        let (plan, _) = Request::new("default", Vec::new()).plan().unwrap();
        let crates = licences::dependencies(&plan, &[]).unwrap();
        let version = Version::parse("2.1.0-rc.1").unwrap();
        let json = bill_of_materials(&version, crates.clone()).unwrap();
        assert_eq!(json, bill_of_materials(&version, [&crates[..], &crates].concat()).unwrap());
        let bill = Bom::parse_from_json_with_version(&json[..], SpecVersion::V1_5).unwrap();
        let verdict = bill.validate_version(SpecVersion::V1_5);
        assert!(verdict.passed(), "{verdict:?}");
        assert_eq!(bill.components.unwrap().0.len(), crates.len());
        assert!(String::from_utf8(json).unwrap().contains("pkg:cargo/llvm-sys@"));
    }
}
