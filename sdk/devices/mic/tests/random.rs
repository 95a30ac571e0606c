//! The random kernels, through the C back end, this machine's compiler and the agent as a local
//! process. That proves the generated C and the protocol, and nothing about a card.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

use coprthr_mic::MicDevice;
use coprthr_random_kernels::{check_on, seeds};
use std::path::Path;
use std::process::Command;

/// Undefined behaviour in the generated C ends the agent.
const COMPILER: &str = "cc -funsigned-char -fsanitize=undefined -fsanitize-undefined-trap-on-error";

#[test]
fn random_kernels_agree_with_the_host() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/programs/mic/stand-in.sh");
    assert!(Command::new("sh").arg(script).current_dir(&folder).status().unwrap().success());
    // `cargo xtask test` names the compiler; otherwise it is the one that it last installed.
    let built = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../target/sdk/bin/clcc1").into();
    let variables = [
        ("COPRTHR_CLCC1", std::env::var_os("COPRTHR_CLCC1").map_or(built, Into::into)),
        ("COPRTHR_SYSFS", folder.path().join("sys")),
        ("COPRTHR_MIC_SSH", folder.path().join("ssh")),
        ("COPRTHR_MIC_CC", COMPILER.into()),
        ("COPRTHR_CACHE_MB", "0".into()),
        ("COPRTHR_CLMESG_LEVEL", "3".into()),
    ];
    // SAFETY: this is the only test of its program, and it has started no thread.
    variables.into_iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) });
    let card = MicDevice::discover().unwrap().remove(0);
    assert_eq!((card.info().compute_units, card.info().memory_bytes), (244, 0x7c_0000 << 10));
    check_on(&card, seeds(16, 300));
    assert_listener_blocks_interrupts();
}

fn assert_listener_blocks_interrupts() {
    const SIGINT_BIT: u64 = 1 << 1;
    let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let mut all = tasks.filter_map(|task| std::fs::read_to_string(task.path().join("status")).ok());
    let listener = all.find(|status| status.starts_with("Name:\tcoprthr-mic\n")).unwrap();
    let blocked = listener.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
    assert_ne!(u64::from_str_radix(blocked, 16).unwrap() & SIGINT_BIT, 0);
}
