//! Installs from source, in the places and ways that users choose.

use crate::support::{Succeed, Tier, assert_says, examples_in, listing, user_command};
use std::path::Path;

/// Builds the example with these flags of pkg-config, and runs it on the tree's own driver.
fn run_example(tier: &Tier, prefix: &Path, link: &str) -> String {
    let script =
        format!(r#". "$0/share/coprthr/env.sh"; eval "cc matvec.c {link} -o \"\$1\""; "$1""#);
    let mut shell = user_command("bash");
    shell
        .current_dir(examples_in(prefix))
        .env("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors"));
    shell.args(["-ec", &script]).arg(prefix).arg(tier.scratch.join("matvec")).text()
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn a_prefix_with_spaces_and_accents_installs_and_uninstalls_alone() {
    let tier = Tier::enter("prefix");
    let home = tier.scratch.join("home");
    let prefix = home.join("mes outils/süß, o'clock");
    std::fs::create_dir(&home).unwrap();
    std::fs::write(home.join("notes"), "").unwrap();
    let outside = || listing(&home) + &listing(Path::new("/etc"));
    let before = outside();

    tier.xtask("prefix")
        .args(["configure", "--enable-user-install", "--prefix"])
        .arg(&prefix)
        .text();
    tier.xtask("prefix").arg("install").text();
    assert!(before.ends_with(&listing(Path::new("/etc"))));
    let output = run_example(&tier, &prefix, "$(pkg-config --cflags --libs stdcl)");
    assert_says(&output, &["platform coprthr", "1024 of 1024"]);
    let again = tier.xtask("prefix").arg("build").said();
    assert!(!again.contains("Compiling") && !again.contains("Linking"), "{again}");

    tier.xtask("prefix").arg("uninstall").text();
    assert_eq!(outside(), before);
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn a_packager_builds_offline_into_a_destdir() {
    let tier = Tier::enter("destdir");
    let root = tier.scratch.join("root");
    tier.xtask("destdir").args(["configure", "--prefix=/usr", "--libdir=/usr/lib"]).text();
    tier.xtask("destdir").args(["install", "--locked", "--offline", "--destdir"]).arg(&root).text();
    let files = listing(&root);
    assert_says(
        &files,
        &[
            "./etc/ocl.conf",
            "./etc/OpenCL/vendors/coprthr.icd",
            "./usr/lib/libstdcl.so.2",
            "./usr/bin/clcc1",
        ],
    );
    assert!(!files.contains("include/CL/") && !files.contains("libOpenCL"), "{files}");
    tier.xtask("destdir").args(["uninstall", "--destdir"]).arg(&root).text();
    assert_eq!(listing(&root), ".\n");
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn clang_is_fetched_without_root_and_compiles_kernels() {
    let tier = Tier::enter("rootless");
    // A machine with apt and a C compiler, and neither clang nor the headers.
    let (machine, prefix) = (tier.scratch.join("machine"), tier.scratch.join("sdk"));
    std::fs::create_dir_all(machine.join("usr/bin")).unwrap();
    for program in ["usr/bin/apt-get", "usr/bin/cc"] {
        std::os::unix::fs::symlink(Path::new("/").join(program), machine.join(program)).unwrap();
    }
    tier.xtask("rootless").args(["fetch", "--user", "--yes", "--probe-root"]).arg(&machine).text();
    let mut configure = tier.xtask("rootless");
    configure
        .args(["configure", "--enable-user-install", "--prefix"])
        .arg(&prefix)
        .arg("--probe-root")
        .arg(&machine)
        .text();
    tier.xtask("rootless").arg("install").text();
    let libraries = user_command("readelf").arg("-d").arg(prefix.join("bin/clcc1")).text();
    assert_says(&libraries, &["machine/cache/llvm/usr/lib/x86_64-linux-gnu"]);
    assert_says(
        &run_example(&tier, &prefix, "$(pkg-config --cflags --libs stdcl)"),
        &["1024 of 1024"],
    );
}
