//! A fresh clone in another folder: the README's first command, reproducibility, and `release`.

use crate::support::{Succeed, Tier, VERSION, assert_says, user_command, workspace};
use std::path::Path;
use std::process::Command;

fn git(folder: &Path, words: &[&str]) -> String {
    Command::new("git").current_dir(folder).args(words).text()
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, clean-checkout"]
fn a_clone_runs_the_quickstart_and_releases_identical_packages() {
    let tier = Tier::enter("clone");
    let changes = git(workspace(), &["status", "--porcelain"]);
    assert_eq!(changes, "", "the sources must be exactly those of a commit");
    // Both sets of packages must carry the compiler that this fetches.
    tier.configure("default");
    let clone = tier.scratch.join("another földer");
    Command::new("git").args(["clone", "--no-tags"]).arg(workspace()).arg(&clone).text();
    git(&clone, &["config", "user.name", "Test"]);
    git(&clone, &["config", "user.email", "test@packages.invalid"]);
    let xtask = |words: &[&str]| {
        let mut cargo = user_command(env!("CARGO"));
        cargo.current_dir(&clone).env_remove("CARGO_TARGET_DIR").arg("xtask").args(words);
        cargo
    };
    assert_says(&xtask(&["quickstart", "--yes"]).text(), &["platform coprthr", "1024 of 1024"]);

    let tag = format!("v{VERSION}");
    std::fs::write(clone.join("stray"), "").unwrap();
    let refusal = xtask(&["release", "--profiles=default"]).output().unwrap();
    assert_says(&String::from_utf8_lossy(&refusal.stderr), &["not clean", "stray"]);
    std::fs::remove_file(clone.join("stray")).unwrap();
    assert_says(
        &xtask(&["release", "--profiles=default", "--dry-run"]).text(),
        &["tar, deb, rpm", &tag],
    );
    assert_eq!(git(&clone, &["tag"]), "");

    xtask(&["release", "--profiles=default"]).text();
    assert_eq!(git(&clone, &["tag"]).trim(), tag);
    let out = clone.join("target/dist").join(&tag);
    let checked =
        Command::new("sha256sum").current_dir(&out).args(["--check", "SHA256SUMS"]).text();
    assert_says(&checked, &["manifest.json: OK", "sbom.cdx.json: OK"]);
    assert_says(&std::fs::read_to_string(out.join("sbom.cdx.json")).unwrap(), &["pkg:cargo/libc@"]);
    for ours in tier.dist("default", "tar,deb,rpm", &[]) {
        let theirs = out.join("linux-x86_64").join(ours.file_name().unwrap());
        assert!(
            std::fs::read(&ours).unwrap() == std::fs::read(&theirs).unwrap(),
            "{ours:?} differs from {theirs:?}"
        );
    }
    std::fs::remove_dir_all(clone).unwrap();
}
