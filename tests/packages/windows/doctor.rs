//! What cldoctor says on Windows, and which drivers the registry leads it and libocl to.

use super::{VENDORS, mingw, source};
use crate::support::{Succeed, Tier, assert_says};
use crate::wine::Wine;
use std::path::Path;

const SYSTEM: &str = r"HKLM\SYSTEM\CurrentControlSet";
const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";

pub fn all(tier: &Tier, wine: &Wine, tree: &Path) {
    let set = |key: &str, name: &str, kind: &str, value: &str| {
        wine.command("reg").args(["add", key, "/f", "/v", name, "/t", kind, "/d", value]).text();
    };
    let class = format!(r"{SYSTEM}\Control\Class\{DISPLAY_CLASS}");
    set(&format!(r"{class}\0041"), "OpenCLDriverName", "REG_SZ", r"C:\present.dll");
    set(&format!(r"{class}\0042"), "OpenCLDriverName", "REG_SZ", r"C:\removed.dll");
    let device = format!(r"{SYSTEM}\Enum\PCI\VEN_1234&DEV_0001\0");
    set(&device, "ClassGUID", "REG_SZ", DISPLAY_CLASS);
    set(&device, "Driver", "REG_SZ", &format!(r"{DISPLAY_CLASS}\0041"));
    set(VENDORS, r"C:\stale.dll", "REG_DWORD", "0");
    set(VENDORS, r"C:\disabled.dll", "REG_DWORD", "1");
    let (settings, loader) = (tree.join("etc"), wine.system_dll("OpenCL.dll"));
    std::fs::create_dir(&settings).unwrap();
    std::fs::write(settings.join("ocl.conf"), "platforms = (").unwrap();
    mingw(tree, &[source("other_loader.c"), "-shared".into()], &loader);

    let output = wine.command("cldoctor").current_dir(&tier.scratch).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(1), "{report}");
    let report = Vec::from_iter(report.split_whitespace()).join(" ");
    assert_says(
        &report,
        &[
            r"C:\present.dll does not exist",
            &format!(r"delete OpenCLDriverName in {class}\0041"),
            &format!("delete its value in {VENDORS}"),
            r"C:\Program Files\coprthr\etc\ocl.conf",
            "coprthr is not offered by the system's loader",
            "its memory works",
        ],
    );
    assert!(!report.contains("removed.dll") && !report.contains("disabled.dll"), "{report}");
    assert_speaks_of_windows(&report);

    wine.command("reg").args(["delete", VENDORS, "/f", "/v", r"C:\stale.dll"]).text();
    std::fs::remove_dir_all(settings).and_then(|()| std::fs::remove_file(loader)).unwrap();
}

#[track_caller]
pub fn assert_speaks_of_windows(report: &str) {
    for foreign in ["/", r"\\?\", ".so", ".icd", "ocl-icd", "chmod", "`man ", "Debian", "LD_"] {
        assert!(!report.contains(foreign), "`{foreign}` is in:\n{report}");
    }
}
