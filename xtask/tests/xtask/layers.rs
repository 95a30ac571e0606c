//! The architecture page's picture of `sdk/` and its table of crates, against `cargo metadata`.

use cargo_metadata::DependencyKind;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use xtask::build::cargo;
use xtask::{files, workspace};

const PAGE: &str = "docs/internals/architecture.md";
const MOST_FOLDERS: usize = 10;
const WITHOUT_PREFIX: [&str; 3] = ["stdcl", "stdcl-macros", "xtask"];
const COMPILER_INTERFACE: [&str; 2] = ["sdk/compiler/abi", "sdk/compiler/client"];

/// Our crates go by their folders, and outside ones by their names.
struct Graph {
    /// The package in each of our folders.
    names: BTreeMap<String, String>,
    /// Normal and build dependencies, on all targets and with all features.
    uses: BTreeMap<String, BTreeSet<String>>,
}

static GRAPH: LazyLock<Graph> = LazyLock::new(|| {
    let metadata = cargo::metadata(&["--all-features"]).unwrap();
    let label = |id| match &metadata[id] {
        outside if outside.source.is_some() => outside.name.to_string(),
        ours => {
            let folder = ours.manifest_path.parent().unwrap();
            folder.strip_prefix(&metadata.workspace_root).unwrap().as_str().replace('\\', "/")
        }
    };
    let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
    for node in &metadata.resolve.as_ref().unwrap().nodes {
        let needed = node.deps.iter().filter(|dependency| {
            dependency.dep_kinds.iter().any(|info| info.kind != DependencyKind::Development)
        });
        uses.entry(label(&node.id)).or_default().extend(needed.map(|one| label(&one.pkg)));
    }
    let members = metadata.workspace_members.iter();
    Graph { names: members.map(|id| (label(id), metadata[id].name.to_string())).collect(), uses }
});

impl Graph {
    /// All that a crate depends on, each with a chain of crates that leads to it.
    fn reach(&self, start: &str) -> BTreeMap<&str, String> {
        let (mut chains, mut pending) = (BTreeMap::new(), vec![(start, start.to_owned())]);
        while let Some((user, chain)) = pending.pop() {
            for used in &self.uses[user] {
                if !chains.contains_key(used.as_str()) {
                    chains.insert(used.as_str(), format!("{chain} -> {used}"));
                    pending.push((used, chains[used.as_str()].clone()));
                }
            }
        }
        chains
    }
}

fn page() -> String {
    files::read_text(&workspace::root().join(PAGE)).unwrap().replace('\r', "")
}

fn is_within(label: &str, folder: &str) -> bool {
    std::path::Path::new(label).starts_with(folder)
}

fn folders_in(folder: &str) -> BTreeSet<String> {
    let mut all = files::matching(&workspace::root().join(folder), "*");
    all.retain(|path| path.is_dir());
    all.iter().map(|path| path.file_name().unwrap().to_string_lossy().into()).collect()
}

fn faults_of_picture(page: &str) -> Vec<String> {
    let (_, picture) = page.split_once("\nsdk/\n").expect("a block begins with the line `sdk/`");
    let lines = picture.lines().take_while(|line| !line.starts_with("```"));
    let rows: Vec<(&str, &str)> = lines.map(|line| line.trim().split_once('/').unwrap()).collect();
    let mut faults = Vec::new();
    if rows.len() > MOST_FOLDERS {
        faults.push(format!("sdk/ has more than {MOST_FOLDERS} folders"));
    }
    let mut compare = |folder: &str, mut drawn: Vec<&str>| {
        drawn.sort_unstable();
        let real = folders_in(folder);
        if !real.iter().eq(&drawn) {
            faults.push(format!("{folder} holds {real:?}, but the picture has {drawn:?}"));
        }
    };
    compare("sdk", rows.iter().map(|(name, _)| *name).collect());
    for (name, words) in &rows {
        if GRAPH.names.keys().any(|folder| folder.starts_with(&format!("sdk/{name}/"))) {
            let list = words.split(" (").next().unwrap();
            compare(&format!("sdk/{name}"), list.split(',').map(str::trim).collect());
        }
    }
    let line_of =
        |label| rows.iter().position(|(name, _)| is_within(label, &format!("sdk/{name}")));
    for user in GRAPH.names.keys().filter(|folder| is_within(folder, "sdk")) {
        for used in GRAPH.uses[user].iter().filter(|used| GRAPH.names.contains_key(*used)) {
            if line_of(used).is_none() || line_of(used) > line_of(user) {
                faults.push(format!("{user} uses {used}, which is not above it"));
            }
        }
    }
    faults
}

fn faults_of_table(page: &str) -> Vec<String> {
    let (_, table) = page.split_once("| Folder | Job | Must not know |\n").expect("the table");
    let (mut faults, mut without_row) = (Vec::new(), GRAPH.names.clone());
    for row in table.lines().skip(1).take_while(|line| line.starts_with('|')) {
        let cells: Vec<&str> = row.trim_end().trim_matches('|').split('|').collect();
        let folder = cells[0].trim_matches([' ', '`']);
        if without_row.remove(folder).is_none() {
            faults.push(format!("{folder} is no package, or has two rows"));
            continue;
        }
        let reached = GRAPH.reach(folder);
        for banned in cells[cells.len() - 1].split('`').skip(1).step_by(2) {
            if !GRAPH.uses.keys().any(|label| is_within(label, banned)) {
                faults.push(format!("{banned}, in the row of {folder}, is no folder or crate"));
            }
            let known = reached.iter().filter(|(label, _)| is_within(label, banned));
            faults.extend(known.map(|(_, chain)| format!("{banned} is known: {chain}")));
        }
    }
    faults.extend(without_row.keys().map(|folder| format!("{folder} has no row")));
    faults
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "the tree and {PAGE} disagree:\n{}", faults.join("\n"));
}

#[test]
fn the_picture_has_every_folder_and_each_uses_only_those_above_it() {
    assert_none(&faults_of_picture(&page()));
}

#[test]
fn every_package_has_a_row_and_knows_nothing_that_it_must_not() {
    assert_none(&faults_of_table(&page()));
}

#[test]
fn a_page_that_is_wrong_is_found_out() {
    let picture = "\nsdk/\n  runtime/  core, gone (prose)\n  support/  prose\n```";
    let table = "| Folder | Job | Must not know |\n|---|---|---|\n| `sdk/gone` | | |\n\
        | `sdk/devices/cpu` | `libc` | `sdk/compiler`, `postcard`, `tpyo` |";
    let faults = [faults_of_picture(picture), faults_of_table(table)].concat().join("\n");
    for part in [
        "sdk holds {",
        r#"but the picture has ["core", "gone"]"#,
        "sdk/runtime/core uses sdk/support, which is not above it",
        "sdk/gone is no package",
        "sdk/compiler is known: sdk/devices/cpu -> ",
        " -> postcard",
        "tpyo, in the row of sdk/devices/cpu, is no folder or crate",
        "xtask has no row",
    ] {
        assert!(faults.contains(part), "`{part}` is not in:\n{faults}");
    }
    assert!(!faults.contains("libc is known"));
}

#[test]
fn a_package_is_named_after_its_folder() {
    for (folder, name) in &GRAPH.names {
        let parts: Vec<&str> = folder.trim_end_matches("/core").split('/').collect();
        let mut ends = (0..parts.len()).map(|start| parts[start..].join("-"));
        let prefix = if WITHOUT_PREFIX.contains(&name.as_str()) { "" } else { "coprthr-" };
        let fits = ends.any(|end| *name == format!("{prefix}{end}"));
        assert!(fits, "{name} should be `coprthr-` and the end of the path {folder}");
    }
}

#[test]
fn the_rest_sees_only_the_abi_and_the_client_of_the_compiler() {
    for user in GRAPH.names.keys().filter(|folder| !is_within(folder, "sdk/compiler")) {
        for used in GRAPH.uses[user].iter().filter(|used| is_within(used, "sdk/compiler")) {
            assert!(COMPILER_INTERFACE.contains(&used.as_str()), "{user} uses {used}");
        }
    }
}
