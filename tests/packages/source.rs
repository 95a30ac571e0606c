//! What others build from: the source packages, and the `stdcl` crate.

use crate::root::Root;
use crate::support::{Succeed, Tier, VERSION, assert_says, children, user_command, workspace};
use std::process::Command;

/// Debian 12's Rust is too old, so the build takes this machine's, by the package's build profile.
const BUILD: &str = "cd /tmp/build; chown -R builder .
    exec setpriv --init-groups --reuid builder --regid builder sh -ec '
        export PATH=/opt/rust/bin:$PATH HOME=/nonexistent DEB_BUILD_OPTIONS=noopt
        export DPKG_DEB_COMPRESSOR_TYPE=gzip DPKG_DEB_COMPRESSOR_LEVEL=1
        dpkg-source --extract *.dsc tree; cd tree
        dpkg-buildpackage --build=binary --no-sign --build-profiles=pkg.coprthr.own-rust 2>&1'";

#[test]
#[ignore = "needs installed-sdk, slow-tier, root"]
fn the_debian_source_package_builds_offline() {
    let tier = Tier::enter("source");
    let out = tier.scratch.join("source");
    tier.xtask("default").args(["source", "--out"]).arg(&out).text();
    let root = Root::copy_of_bare(&tier.scratch.join("root"));
    root.add("build", &children(&out));
    root.install("dpkg-dev");
    root.run("useradd builder; mkdir /opt/rust; apt-get build-dep -y -P pkg.coprthr.own-rust /tmp/build/*.dsc");

    let rust = Command::new("rustc").args(["--print", "sysroot"]).text();
    let enter = r#"mount --bind -o ro "$1" "$2/opt/rust"; exec unshare --mount-proc --root "$2" sh -ec "$3""#;
    let mut offline = Command::new("unshare");
    offline.env_clear().env("PATH", "/usr/sbin:/usr/bin");
    offline.args(["--net", "--mount", "sh", "-ec", enter, "sh", rust.trim()]).arg(&root.0);
    assert_says(&offline.arg(BUILD).text(), &["1024 of 1024", "== fortran/saxpy"]);

    let built = root.run("cd /tmp/build; ls *.deb");
    assert_says(&built, &["libcoprthr2-dbgsym_", "coprthr-server-dbgsym_"]);
    let mut lintian = Command::new("lintian");
    lintian.args(["--fail-on", "error"]).arg(out.join(format!("coprthr_{VERSION}-1.dsc")));
    lintian.args(built.lines().map(|deb| root.0.join("tmp/build").join(deb))).text();
    root.run("apt-get install -y /tmp/build/*.deb");
    assert_says(&root.run("cldoctor"), &["a kernel ran"]);
    std::fs::remove_dir_all(&root.0).unwrap();
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_stdcl_crate_packages_with_those_that_it_needs() {
    let tier = Tier::enter("crate");
    let cargo = |words: &[&str]| {
        let mut cargo = user_command(env!("CARGO"));
        cargo.current_dir(workspace()).args(words);
        cargo
    };
    let tree = cargo(&["tree", "--package=stdcl", "--all-features", "--prefix=none"]).text();
    let ours = tree.lines().filter(|line| line.contains(workspace().to_str().unwrap()));
    let names = ours.map(|line| format!("--package={}", line.split(' ').next().unwrap()));
    let mut package = cargo(&["package", "--allow-dirty", "--target-dir"]);
    package.arg(&tier.scratch).args(std::collections::BTreeSet::from_iter(names));
    assert_says(&package.said(), &[&format!("Verifying stdcl v{VERSION}")]);
    assert!(tier.scratch.join(format!("package/stdcl-{VERSION}.crate")).is_file());
    std::fs::remove_dir_all(&tier.scratch).unwrap();
}
