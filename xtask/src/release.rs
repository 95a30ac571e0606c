//! `release`: every package of one version, in a repository for each target, with checksums, a
//! manifest and a bill of materials. It checks first, tags last, and never pushes.

use crate::build::cargo;
use crate::configure::Request;
use crate::dist::licences::Graph;
use crate::dist::sbom::{self, Built};
use crate::dist::signing::Keys;
use crate::dist::version::Version;
use crate::dist::{self, Artifact, Order, repository, source};
use crate::plan::Plan;
use crate::probe::Machine;
use crate::probe::rust::Rust;
use crate::problem::{Problem, Problems};
use crate::workspace::{self, git};
use crate::{fetch, files, prerequisite, ui};
use anyhow::Result;
use cargo_metadata::Package;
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
    /// The folder that gets the release's folder [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    keys: Keys,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let version = Version::parse(workspace::VERSION)?;
    let tag = format!("v{version}");
    let parent = arguments.out.clone().unwrap_or_else(|| workspace::target_dir().join("dist"));
    let (out, keys) = (std::path::absolute(parent)?.join(&tag), &arguments.keys);
    let mut problems = check_sources(&version, &tag)?;
    let plans = plans(&arguments.profiles, &mut problems)?;
    problems.0.extend(check_tools(&plans, keys).0);
    ui::print(format!("Release {version}, into {}:", workspace::shown(&out)));
    for plan in &plans {
        let (triple, formats) = (plan.target.rust_triple(), dist::names(&plan.formats).join(", "));
        ui::print(format!("  {:<15}{triple:<32}{formats}", plan.profile));
    }
    ui::print(format!(
        "  then the sources, SHA256SUMS, manifest.json, sbom.cdx.json, and the tag {tag}"
    ));
    problems.into_result()?;
    if arguments.dry_run {
        ui::status("Checked", "this was a dry run, so nothing was built or tagged");
        return Ok(());
    }

    let commit = git(&["rev-parse", "HEAD"])?;
    files::fresh_dir(&out)?;
    let time = dist::source_date()?;
    let build = |plan| build(plan, &version, &out, keys);
    let builds = plans.iter().map(build).collect::<Result<Vec<_>>>()?;
    source::run(&version, &out.join("source"))?;
    files::matching(&out, "source/*.rpm").iter().try_for_each(|rpm| keys.sign_rpm(rpm))?;
    for folder in files::matching(&out, "*") {
        repository::write(&folder, time, keys)?;
    }
    let rust = Rust::probe()?.release;
    files::write(&out.join("sbom.cdx.json"), sbom::json(&version, time, &rust, &builds)?)?;
    keys.export_public_key(&out.join("coprthr.asc"))?;
    let artifacts = Vec::from_iter(builds.into_iter().flat_map(|built| built.packages));
    write_records(&out, &version, &commit, &artifacts)?;
    keys.sign_beside(&out.join("SHA256SUMS"))?;
    // The builds take long, and the tag must name what they built.
    check_sources(&version, &tag)?.into_result()?;
    git(&["tag", "--annotate", "--message", &format!("coprthr {version}"), &tag, &commit])?;
    ui::status("Tagged", format!("{tag}; to publish it: git push origin {tag}"));
    Ok(())
}

/// Packages the plan in its target's folder. Files are named from `release`, the folder above.
fn build(plan: &Plan, version: &Version, release: &Path, keys: &Keys) -> Result<Built> {
    let (target, cargo_flags) = (plan.target.name(), &["--locked"]);
    let order = Order { formats: &plan.formats, version, cargo_flags, out: &release.join(&target) };
    let build_dir = workspace::target_dir().join("release-build").join(&target);
    let mut packages = dist::run(plan, &build_dir, &order)?;
    for package in &mut packages {
        package.file = format!("{target}/{}", package.file);
        keys.sign_package(release, package)?;
    }
    Ok(Built { target, crates: Graph::of(plan, cargo_flags)?, packages })
}

fn check_tools(plans: &[Plan], keys: &Keys) -> Problems {
    let machine = Machine::new(None);
    let formats = Vec::from_iter(plans.iter().flat_map(|plan| plan.formats.clone()));
    let missing = [
        prerequisite::missing(&machine, &repository::TOOLS, "index the repositories"),
        prerequisite::missing(&machine, &keys.tools(&formats), "sign the release"),
    ];
    let problems = fetch::problems(&machine, &missing.concat(), "cargo xtask fetch");
    Problems([problems.0, source::check().0, keys.check().0].concat())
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
            Ok((mut plan, _)) => {
                // A kit is for the machine that makes it, and carries GCC without its source.
                plan.formats.retain(|&format| format != dist::Format::Kit);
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
        "rustc": Rust::probe()?.release,
        "packages": artifacts,
    });
    files::write_json(&out.join("manifest.json"), &manifest)?;
    files::write(&out.join("release-notes.md"), files::read(&notes(version))?)?;
    let mut sums = String::new();
    for file in files::matching(out, "**/*").into_iter().filter(|file| file.is_file()) {
        let name = file.strip_prefix(out)?.display();
        sums += &format!("{}  {name}\n", files::sha256_of_file(&file)?);
    }
    files::write(&out.join("SHA256SUMS"), sums)
}
