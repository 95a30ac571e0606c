//! The MSI, under Wine.

mod compiler;
mod dialogs;
mod doctor;
mod programs;

use crate::support::{Succeed, Tier, VERSION, assert_says, children, listing, workspace};
use crate::wine::Wine;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const VENDORS: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";
const PRODUCTS: &str = r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall";
/// Windows has it in the profile of all users, and Wine in the user's own.
const START_MENU: &str = "Start Menu/Programs/coprthr SDK";

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_msi_installs_runs_upgrades_and_removes() {
    let tier = Tier::enter("windows");
    configure(&tier, "--without-bundled-llvm");
    let (old, _) = &dist(&tier, "old", |dist| dist.args(["--candidate", "1"]));
    let (other, _) = &dist(&tier, "other", |dist| dist.env("SOURCE_DATE_EPOCH", "1000000000"));
    let (new, said) = &dist(&tier, "new", |dist| dist);
    let (again, _) = &dist(&tier, "again", |dist| dist.arg("--locked"));
    assert!(fs::read(new).unwrap() == fs::read(again).unwrap(), "the MSI is not reproducible");
    assert_says(said, &["the msi package has no compiler"]);
    let validation = Command::new("msiinfo").arg("export").arg(new).arg("_Validation").text();
    assert_says(&validation, &["File\tComponent_\tN\t\t\tComponent\t1\tIdentifier"]);
    let released = &tier.scratch.join("2.0.0.msi");
    let mut wixl = Command::new("wixl");
    wixl.current_dir(source("")).args(["--arch", "x64", "release-2.0.0.wxs", "--output"]);
    wixl.arg(released).text();

    let wine = Wine::start(&tier.scratch);
    for msi in [released, old, other, new, other, new] {
        assert!(wine.msiexec("/i", msi), "{msi:?} was refused");
        let products = wine.registry(PRODUCTS);
        assert_eq!(products.matches("coprthr SDK").count(), 1, "{msi:?}: {products}");
    }
    for msi in [old, released] {
        assert!(!wine.msiexec("/i", msi), "a downgrade to {msi:?} was accepted");
    }
    let (name, version) = (format!("coprthr SDK {VERSION}\r"), VERSION.split('-').next().unwrap());
    assert_says(
        &wine.registry(PRODUCTS),
        &[&name, &format!("DisplayVersion    REG_SZ    {version}\r")],
    );
    assert_says(
        &wine.registry(VENDORS),
        &[r"C:\Program Files\coprthr\bin\coprthr.dll    REG_DWORD    0x0"],
    );
    assert_eq!(wine.path().matches(r"C:\Program Files\coprthr\bin").count(), 1);

    let tree = wine.drive().join("Program Files/coprthr");
    assert_eq!(
        children(&tree.join("share")),
        ["coprthr", "doc"].map(|it| tree.join("share").join(it))
    );
    assert_says(&listing(&tree), &["manual/index.html", "manual/docs/reference/stdcl.html"]);
    for entry in ["coprthr manual", "coprthr examples", "cldoctor"] {
        assert_says(&listing(&wine.drive()), &[&format!("{START_MENU}/{entry}.lnk")]);
    }
    programs::all(&tier, &wine, &tree);
    doctor::all(&tier, &wine, &tree);

    assert!(wine.msiexec("/x", new));
    assert!(!tree.exists() && !listing(&wine.drive()).contains(START_MENU));
    assert!(
        !(wine.path() + &wine.registry(VENDORS) + &wine.registry(PRODUCTS)).contains("coprthr")
    );
    dialogs::cancel_install_replace_repair_and_remove(&tier, &wine, new, other);
}

fn configure(tier: &Tier, option: impl AsRef<OsStr>) {
    tier.configure("windows");
    tier.xtask("windows").args(["configure", "--profile", "windows"]).arg(option).text();
}

/// The MSI, and what `dist` said.
fn dist(tier: &Tier, name: &str, adjust: fn(&mut Command) -> &mut Command) -> (PathBuf, String) {
    let out = tier.scratch.join(name);
    let said = adjust(tier.xtask("windows").args(["dist", "--out"]).arg(&out)).said();
    (children(&out).remove(0), said)
}

fn source(name: &str) -> PathBuf {
    workspace().join("tests/programs/windows").join(name)
}

fn mingw(tree: &Path, inputs: &[impl AsRef<OsStr>], program: &Path) {
    let mut cc = Command::new("x86_64-w64-mingw32-gcc");
    cc.args(inputs).arg("-I").arg(tree.join("include")).arg("-L").arg(tree.join("lib"));
    cc.args(["-lstdcl", "-o"]).arg(program).text();
}
