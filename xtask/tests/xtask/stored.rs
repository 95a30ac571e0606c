//! What version 2.0.0 stored still opens. The files are as it wrote them, with `/opt/coprthr` as the
//! manifest's prefix. Never write them again.

use crate::mock::{Mock, everything};
use std::fs;
use std::path::Path;
use xtask::component::Package;
use xtask::install::{Destination, Foreign};
use xtask::stage::{Entry, Role};

const MANIFEST: &str = include_str!("../stored-2.0.0/install-manifest.json");
const PREFIX: &str = "/opt/coprthr";

#[test]
fn a_profile_of_the_wizard_gives_its_plan() {
    let mock = Mock::complete();
    mock.file("/saved.toml", include_str!("../stored-2.0.0/profile.toml"));
    let plan = mock.plan(&["--profile=saved.toml"]);
    assert_eq!(plan["platforms"][0], "intel");
    assert_eq!(plan["layout"]["prefix"], "/opt/my sdk");
    assert_eq!(plan["options"]["with-threads"], 2);
    assert_eq!(plan["options"]["enable-wfv"], false);
}

#[test]
fn an_install_is_upgraded_or_removed_whole() {
    for is_upgraded in [false, true] {
        let mock = Mock::bare();
        mock.file("/opt/other", "");
        let before = everything(&mock.path("/"));
        let manifest: serde_json::Value = serde_json::from_str(MANIFEST).unwrap();
        for file in manifest["files"].as_array().unwrap() {
            mock.file(file.as_str().unwrap(), "old");
        }
        mock.file("/opt/coprthr/etc/ocl.conf", include_str!("../stored-2.0.0/ocl.conf"));
        mock.file("/opt/coprthr/share/coprthr/install-manifest.json", MANIFEST);

        let destination = Destination { prefix: PREFIX.into(), destdir: Some(mock.path("/")) };
        if is_upgraded {
            let files = [("bin/clcc", Role::Program), ("etc/ocl.conf", Role::Config)];
            let tree = files.map(|(path, role)| {
                Entry::file(Path::new(PREFIX).join(path), "new", Package::Runtime, role)
            });
            destination.install(&tree, Foreign::Refuse).unwrap();
            for (path, _) in files {
                assert_eq!(fs::read_to_string(mock.path(PREFIX).join(path)).unwrap(), "new");
            }
            assert!(!mock.path(PREFIX).join("lib").exists());
        }
        destination.uninstall().unwrap();
        assert_eq!(everything(&mock.path("/")), before);
    }
}
