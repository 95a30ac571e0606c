//! What a build leaves behind, even if the card's compiler fails.
#![cfg(unix)]

use coprthr_abi::request::{Action, Source};
use coprthr_compiler_client::{kept, options};

#[test]
fn a_build_keeps_its_c_source_where_cldebug_asks() {
    let folder = tempfile::tempdir().unwrap();
    // `cargo xtask test` names the compiler; otherwise it is the one that it last installed.
    let built = std::ffi::OsString::from(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../target/sdk/bin/clcc1"
    ));
    let variables = [
        ("COPRTHR_CLCC1", std::env::var_os("COPRTHR_CLCC1").unwrap_or(built)),
        ("COPRTHR_TMP", folder.path().into()),
        ("COPRTHR_MIC_CC", "false".into()),
    ];
    // SAFETY: this is the only test of its program, and it has started no thread.
    variables.into_iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) });
    let source =
        Source { name: "k.cl".into(), text: "kernel void k(global int* p) { *p = 1; }".into() };
    let options = options::parse_words(Vec::new()).unwrap();
    let log = coprthr_mic::build(Action::Build(source), &options).log;
    assert!(log.contains("compiler false failed"), "{log}");
    let entries = folder.path().read_dir().unwrap().flatten();
    let ours =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(kept::PREFIX));
    assert_eq!(ours.filter(|entry| entry.path().join("card.c").is_file()).count(), 1);
}
