//! How the C compiler is run. A script stands in for it, so no toolchain is needed.
#![cfg(unix)]

use coprthr_abi::request::{Action, Source};
use coprthr_compiler_client::{kept, options};
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_build_keeps_its_c_source_where_cldebug_asks_and_preloads_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = folder.path().join("e-gcc");
    std::fs::write(&compiler, "#!/bin/sh\necho \"preload: ${LD_PRELOAD-none}\" >&2\nexit 1\n")
        .unwrap();
    std::fs::set_permissions(&compiler, PermissionsExt::from_mode(0o755)).unwrap();
    // `cargo xtask test` names the compiler; otherwise it is the one that it last installed.
    let built = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../../target/sdk/bin/clcc1").into();
    let variables = [
        ("COPRTHR_CLCC1", std::env::var_os("COPRTHR_CLCC1").map_or(built, Into::into)),
        ("COPRTHR_TMP", folder.path().into()),
        ("COPRTHR_EPIPHANY_CC", compiler),
        ("LD_PRELOAD", "".into()),
    ];
    // SAFETY: this is the only test of its program, and it has started no thread.
    variables.into_iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) });
    let source =
        Source { name: "k.cl".into(), text: "kernel void k(global int* p) { *p = 1; }".into() };
    let options = options::parse_words(Vec::new()).unwrap();
    let log = coprthr_epiphany_device::compile::build(Action::Build(source), &options).log;
    assert!(log.contains("preload: none"), "{log}");
    let entries = folder.path().read_dir().unwrap().flatten();
    let ours =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(kept::PREFIX));
    assert_eq!(ours.filter(|entry| entry.path().join("kernels.c").is_file()).count(), 1);
}
