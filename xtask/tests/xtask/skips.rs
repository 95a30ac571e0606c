//! How `cargo xtask test` counts, on a real test program.

use std::process::Command;
use xtask::process::{self, Run};
use xtask::tally::{Need, Tally};

const DECLARED: &str = r#"
    #[test] fn plain() {}
    #[test] #[ignore = "needs installed-sdk"] fn marked() {}
    #[test] #[ignore = "needs installed-sdk, slow-tier"] fn marked_and_slow() { panic!() }
"#;

/// The summary, and the error if there is one.
fn tally(source: &str, lacking: &[Need], flags: &[&str]) -> (String, Option<String>) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("it.rs"), source).unwrap();
    process::rustc().current_dir(&folder).args(["--test", "it.rs"]).run().unwrap();
    // As Cargo does, the script passes on what follows `--`.
    let mut program = Command::new("sh");
    program.current_dir(&folder).args(["-c", r#"./it "$@""#, "--"]).args(flags);
    // If they were shown, the run of this very test would count them.
    let mut tally = Tally::new(lacking.into(), |_| {});
    let error = tally.run(program).err().map(|error| error.to_string());
    (tally.summary(), error)
}

#[test]
fn a_marked_test_runs_unless_its_need_is_declared_lacking() {
    let summary = "2 passed, 0 failed, 1 skipped\n     1 skipped: needs installed-sdk, slow-tier";
    assert_eq!(tally(DECLARED, &[Need::SlowTier], &[]), (summary.into(), None));
    let (summary, error) = tally(DECLARED, &[], &[]);
    assert_eq!(summary, "2 passed, 1 failed, 0 skipped");
    assert!(error.unwrap().contains("--without"));
}

#[test]
fn any_other_skip_fails_the_run() {
    for (mark, reason) in [("", "no reason"), (r#"= "needs root, luck""#, "needs root, luck")] {
        let source = format!("#[test] #[ignore {mark}] fn flaky() {{}}");
        let (summary, error) = tally(&source, &[Need::Root], &[]);
        assert!(summary.ends_with(&format!("1 skipped: {reason} (unexpected)")), "{summary}");
        assert!(error.unwrap().starts_with("unexpected skips: flaky."));
    }
    assert!(tally(DECLARED, &[Need::SlowTier], &["--quiet"]).1.is_some());
}
