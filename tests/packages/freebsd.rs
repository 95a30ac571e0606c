//! There is no FreeBSD to run on, so the package is taken apart instead.

use crate::support::{Succeed, Tier, VERSION, assert_says};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

const BASE_SYSTEM: [&str; 6] =
    ["libc.so.7", "libthr.so.3", "libm.so.5", "libutil.so.9", "libexecinfo.so.1", "librt.so.1"];

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_manifest_checksums_and_imports_are_right() {
    let tier = Tier::enter("freebsd");
    let package = &tier.dist("freebsd", "pkg", &[])[0];
    let members = Command::new("tar").arg("-tf").arg(package).text();
    let members: Vec<&str> = members.lines().collect();
    assert_eq!(members[..2], ["+COMPACT_MANIFEST", "+MANIFEST"]);
    Command::new("tar").arg("-xf").arg(package).arg("-C").arg(&tier.scratch).text();
    let json = |name: &str| {
        serde_json::from_slice::<Value>(&std::fs::read(tier.scratch.join(name)).unwrap()).unwrap()
    };
    let (compact, manifest) = (json(members[0]), json(members[1]));
    assert!(compact.as_object().unwrap().iter().all(|(key, value)| manifest[key] == *value));
    assert_eq!([&manifest["version"], &manifest["abi"]], [VERSION, "FreeBSD:1[45]:amd64"]);
    assert_says(manifest["scripts"]["pre-deinstall"].as_str().unwrap(), &["clrpcd onestop"]);
    assert_says(manifest["messages"][0]["message"].as_str().unwrap(), &["LLVM 19, 20, 21 or 22"]);
    assert_eq!(manifest["config"][0], "/usr/local/etc/ocl.conf");

    let files = manifest["files"].as_object().unwrap();
    assert_eq!(
        BTreeSet::from_iter(files.keys().map(String::as_str)),
        members[2..].iter().copied().collect()
    );
    assert!(files.contains_key("/usr/local/etc/OpenCL/vendors/coprthr.icd"));
    assert!(files.contains_key("/usr/local/libdata/pkgconfig/stdcl.pc"));
    let mut binaries = 0;
    for (name, checksum) in files {
        assert!(name.starts_with("/usr/local/"), "{name}");
        let path = tier.scratch.join(&name[1..]);
        let read = if path.is_symlink() { "readlink -n" } else { "cat" };
        let sum = Command::new("sh")
            .args(["-c", &format!("{read} \"$0\" | sha256sum")])
            .arg(&path)
            .text();
        assert_eq!(*checksum, format!("1${}", &sum[..64]), "{name}");
        if !path.is_symlink() && std::fs::read(&path).unwrap().starts_with(b"\x7fELF") {
            check_binary(&path);
            binaries += 1;
        }
    }
    assert!(binaries >= 8, "four libraries and four programs, but {binaries}");
}

fn check_binary(path: &Path) {
    let readelf = |flag: &str| Command::new("readelf").args(["--wide", flag]).arg(path).text();
    assert_says(&readelf("--notes"), &["FreeBSD"]);
    for line in readelf("--dynamic").lines().filter(|line| line.contains("(NEEDED)")) {
        let library = line.split(['[', ']']).nth(1).unwrap();
        assert!(
            BASE_SYSTEM.contains(&library) || ["libocl.so.2", "libcoprthr.so.2"].contains(&library),
            "{path:?} needs {library}"
        );
    }
    for line in readelf("--dyn-syms")
        .lines()
        .filter(|line| line.contains(" UND ") && line.contains("GLOBAL"))
    {
        let symbol = line.split(" UND ").nth(1).unwrap();
        // FreeBSD's programs define these two for their libraries.
        let is_known = ["@FBSD_1.", "@OPENCL_"].iter().any(|version| symbol.contains(version))
            || ["LLVM", "environ", "__progname"].iter().any(|start| symbol.starts_with(start))
            || (symbol.starts_with("coprthr_cl") && path.ends_with("libcoprthr_opencl.so.2"));
        assert!(is_known, "{path:?} imports {symbol}");
    }
}
