//! The installer's dialogs, worked as a user does.

use super::{PRODUCTS, VENDORS, source};
use crate::support::{Succeed, Tier, assert_says};
use crate::wine::Wine;
use std::path::Path;
use std::process::Command;

const FOLDER: &str = r"C:\My tools\sdk\";

/// `other` is another build of the same version.
pub fn cancel_install_replace_repair_and_remove(
    tier: &Tier,
    wine: &Wine,
    msi: &Path,
    other: &Path,
) {
    let press = tier.scratch.join("press.exe");
    Command::new("x86_64-w64-mingw32-gcc").arg(source("press.c")).arg("-o").arg(&press).text();
    // Windows that are drawn nowhere need no display.
    wine.command("reg")
        .args(["add", r"HKCU\Software\Wine\Drivers", "/v", "Graphics", "/d", "null", "/f"])
        .text();
    wine.log_off();
    let setup = |msi: &Path, presses: &[&[&str]]| {
        let mut installer = wine.command("msiexec").arg("/i").arg(msi).spawn().unwrap();
        for words in presses {
            // No pipe: Wine's services would inherit it, and hold it open while the installer waits.
            assert!(wine.command(&press).args(*words).status().unwrap().success(), "{words:?}");
        }
        installer.wait().unwrap().success()
    };
    let (licence, finish): (&[&str], &[&str]) = (&["Licence", "Next"], &["ready to use", "Finish"]);
    let tree = wine.drive().join("My tools/sdk");
    let driver = tree.join("bin/coprthr.dll");

    assert!(!setup(
        msi,
        &[&["Welcome", "Cancel"], &["want to cancel", "Yes"], &["was cancelled", "Close"]]
    ));
    assert!(setup(
        other,
        &[&["Welcome", "Next"], licence, &["Choose a folder", "Install", FOLDER], finish]
    ));
    assert!(setup(
        msi,
        &[&["It replaces", "Next"], licence, &["Choose a folder", "Install"], finish]
    ));
    assert!(driver.exists() && !wine.drive().join("Program Files/coprthr").exists());
    assert_says(&wine.registry(VENDORS), &[&format!(r"{FOLDER}bin\coprthr.dll")]);
    assert_says(&wine.registry(PRODUCTS), &[FOLDER]);
    assert_eq!(wine.path().matches(&format!("{FOLDER}bin")).count(), 1);

    std::fs::remove_file(&driver).unwrap();
    assert!(setup(msi, &[&["is installed", "Re&pair"], finish]));
    assert!(driver.exists());

    assert!(setup(msi, &[&["is installed", "Remove"], &["has been removed", "Finish"]]));
    assert!(!tree.exists());
    assert!(!(wine.path() + &wine.registry(VENDORS) + &wine.registry(PRODUCTS)).contains(FOLDER));
}
