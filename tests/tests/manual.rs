//! The manual's samples compile as they stand, and the primer works as it is written.

use coprthr_tests::manual::{self, Block, Kind, Step};
use coprthr_tests::{Platform, Work, repository};
use std::path::Path;
use std::process::Command;

/// A block's language and remark, the file that it becomes, and what must take that in silence.
const COMPILED: [([&str; 2], &str, &str); 5] = [
    (["c", ""], "it.c", "cc -c -Wall -Wextra -Werror $(pkg-config --cflags stdcl coprthr) it.c"),
    (["cpp", ""], "it.cpp", "c++ -c -Wall -Wextra -Werror $INC it.cpp"),
    (["fortran", ""], "it.f90", "gfortran -c -Wall -Werror $INC it.f90"),
    (["opencl", ""], "it.cl", "clcc -Werror it.cl >log || cat log"),
    // As far as the C for Epiphany's GCC, which only the slow tier has.
    (
        ["opencl", "e32"],
        "it.cl",
        "clcc -Werror --coprthr-cc -mtarget=e32 it.cl >log 2>&1 || grep -q 'false failed' log || cat log",
    ),
];
const RUST: [&str; 2] = ["rust", ""];
const NOT_COMPILED: [&str; 6] = ["sh", "text", "toml", "ini", "json", "cmake"];

fn samples(label: [&str; 2]) -> Vec<Block> {
    let mut blocks = manual::blocks();
    blocks.retain(|block| [&block.language, &block.remark] == label);
    assert!(!blocks.is_empty(), "the manual has no sample of {label:?}");
    blocks
}

#[test]
fn no_block_escapes_by_its_label() {
    let compiled = [&COMPILED.map(|(label, ..)| label)[..], &[RUST]].concat();
    for Block { place, language, remark, .. } in manual::blocks() {
        assert!(
            compiled.contains(&[&language, &remark]) || NOT_COMPILED.contains(&&*language),
            "{place}: label the block with one of {compiled:?} or {NOT_COMPILED:?}"
        );
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn samples_compile_against_the_installed_sdk() {
    let work = Work::with(&[]);
    let work = work.on(Platform::Ours).env("COPRTHR_EPIPHANY_CC", "false");
    for (label, file, command) in COMPILED {
        for Block { place, text, .. } in samples(label) {
            work.write(file, text);
            work.run(&format!("{command} # {place}")).prints("");
        }
    }
}

/// Each is a program of a crate that depends on `stdcl` by path, as a user's does.
#[test]
#[ignore = "needs installed-sdk"]
fn rust_samples_compile() {
    let work = Work::with(&[]);
    let stdcl = repository().join("sdk/stdcl/core");
    let manifest = "[package]\nname = 'samples'\nedition = '2024'\n[workspace]";
    // With the workspace's folder and profile, Cargo reuses most of what it built for these tests.
    let (target, profile) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join(".."), "debug = false");
    work.write(
        "Cargo.toml",
        format!("{manifest}\n[profile.dev]\n{profile}\n[dependencies]\nstdcl.path = {stdcl:?}\n"),
    );
    std::fs::copy(repository().join("Cargo.lock"), work.path("Cargo.lock")).unwrap();
    for Block { place, text, .. } in samples(RUST) {
        let name = place.replace(|c: char| !c.is_alphanumeric(), "_");
        work.write(&format!("src/bin/{name}.rs"), format!("#![deny(warnings)]\n{text}"));
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--quiet", "--offline", "--target-dir"]).arg(target);
    let output = cargo.current_dir(work.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// `tests/packages` follows it from its first step, in a bare Debian root.
#[test]
#[ignore = "needs installed-sdk"]
fn the_primer_works_after_its_install_step() {
    let work = Work::with(&[]);
    for step in manual::primer() {
        match step {
            Step::Save { name, text } => work.write(&name, text),
            Step::Type(commands) if commands.kind == Kind::AsRoot => {}
            Step::Type(commands) => {
                let outcome = work.on(Platform::Ours).run(&commands.script);
                commands.check(outcome.status == 0, &(outcome.stdout + &outcome.stderr));
            }
        }
    }
}
