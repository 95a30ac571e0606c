use crate::mock::{Mock, assert_says, everything};
use std::fs;
use xtask::component::Package;
use xtask::install::{Destination, Foreign};
use xtask::stage::{Content, Entry, Role};

const PREFIX: &str = "/opt/mon répertoire";
const CONFIG: &str = "/etc/ocl.conf";
const ICD: &str = "/etc/OpenCL/vendors/coprthr.icd";

fn file(path: &str, text: &str, role: Role) -> Entry {
    Entry::file(std::path::Path::new(PREFIX).join(path), text, Package::Runtime, role)
}

fn tree(version: &str) -> Vec<Entry> {
    vec![
        file(CONFIG, version, Role::Config),
        file(ICD, version, Role::Data),
        file("bin/clcc", version, Role::Program),
        Entry {
            content: Content::Link("libstdcl.so.2".into()),
            ..file("lib/libstdcl.so", "", Role::Data)
        },
        file("lib/libstdcl.so.2", version, Role::SharedLibrary),
        file(&format!("share/only in {version}/file"), "", Role::Data),
    ]
}

/// A root with someone else's files, and an empty folder, where we install.
fn lived_in() -> (Mock, Destination, Vec<String>) {
    let mock = Mock::bare();
    mock.file("/etc/OpenCL/vendors/pocl.icd", "libpocl.so");
    mock.file(&format!("{PREFIX}/lib/libother.so"), "");
    fs::create_dir(mock.path(PREFIX).join("bin")).unwrap();
    let destination = Destination { prefix: PREFIX.into(), destdir: Some(mock.path("/")) };
    let before = everything(&mock.path("/"));
    (mock, destination, before)
}

fn content(mock: &Mock, path: &str) -> String {
    fs::read_to_string(mock.path(path)).unwrap()
}

#[test]
fn an_upgrade_drops_old_files_and_uninstall_leaves_what_was_there() {
    let (mock, destination, before) = lived_in();
    destination.install(&tree("one"), Foreign::Refuse).unwrap();
    destination.install(&tree("two"), Foreign::Refuse).unwrap();
    assert_eq!(content(&mock, &format!("{PREFIX}/lib/libstdcl.so")), "two");
    assert_eq!([content(&mock, CONFIG), content(&mock, ICD)], ["two", "two"]);
    assert!(!mock.path(PREFIX).join("share/only in one").exists());
    destination.uninstall().unwrap();
    assert_eq!(everything(&mock.path("/")), before);
    assert_says(&destination.uninstall().unwrap_err().to_string(), &["nothing is installed"]);
}

#[test]
fn edited_configuration_survives_upgrade_and_uninstall() {
    for is_upgraded in [false, true] {
        let (mock, destination, _) = lived_in();
        destination.install(&tree("one"), Foreign::Refuse).unwrap();
        mock.file(CONFIG, "mine");
        if is_upgraded {
            destination.install(&tree("two"), Foreign::Replace).unwrap();
        }
        destination.uninstall().unwrap();
        assert_eq!(content(&mock, CONFIG), "mine");
    }
}

#[test]
fn files_of_something_else_are_replaced_only_by_force() {
    let (mock, destination, _) = lived_in();
    mock.file(ICD, "another install's");
    let before = everything(&mock.path("/"));
    let error = destination.install(&tree("one"), Foreign::Refuse).unwrap_err();
    assert_says(&error.to_string(), &["coprthr.icd", "--force"]);
    assert_eq!(everything(&mock.path("/")), before);
    destination.install(&tree("one"), Foreign::Replace).unwrap();
    assert_eq!(content(&mock, ICD), "one");
}

#[test]
fn an_interrupted_install_can_be_rerun_or_uninstalled() {
    for (stop_at, is_upgrade, is_rerun) in
        (0..6 * 4).map(|case| (case / 4, case & 1 != 0, case & 2 != 0))
    {
        let (mock, destination, before) = lived_in();
        if is_upgrade {
            destination.install(&tree("one"), Foreign::Refuse).unwrap();
        }
        // A link to a name with a NUL cannot be made, so the install stops at that entry.
        let mut broken = tree("two");
        let stop =
            Entry { content: Content::Link("\0".into()), ..file("lib/stop", "", Role::Data) };
        broken.insert(stop_at, stop);
        destination.install(&broken, Foreign::Refuse).unwrap_err();
        if is_rerun {
            destination.install(&tree("two"), Foreign::Refuse).unwrap();
            assert_eq!([content(&mock, CONFIG), content(&mock, ICD)], ["two", "two"]);
        }
        destination.uninstall().unwrap();
        assert_eq!(everything(&mock.path("/")), before, "{stop_at} {is_upgrade} {is_rerun}");
    }
}

#[test]
fn uninstalling_a_copy_leaves_the_original() {
    let (mock, destination, _) = lived_in();
    destination.install(&tree("one"), Foreign::Refuse).unwrap();
    let before = everything(&mock.path("/"));
    let mut copy = std::process::Command::new("cp");
    assert!(
        copy.arg("-a").arg(mock.path(PREFIX)).arg(mock.path("/copy")).status().unwrap().success()
    );
    Destination { prefix: "/copy".into(), destdir: Some(mock.path("/")) }.uninstall().unwrap();
    assert!(!mock.path("/copy/bin/clcc").exists());
    fs::remove_dir_all(mock.path("/copy")).unwrap();
    assert_eq!(everything(&mock.path("/")), before);
}
