//! What version 2.0.0 compiled still runs. Its `clcc` and driver made the files in
//! `programs/stored-2.0.0` from `sums.cl`, with the host's compiler standing in for a card's. Never
//! make them again.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use coprthr_tests::{Platform, Work};

const RIGHT: &str = "x is 9\npassed\n";

/// Runs the program binary `NAME.bin`, and the CL-ELF object `NAME.o`, with no compiler.
fn both_run(work: &Work, name: &str, device: &str) {
    let work = work.on(Platform::Ours).env("COPRTHR_CLCC1", "absent").env("NAME", name);
    work.run("cc -w main.c $NAME.o $INC $LIB -lstdcl -locl -o main").succeeds();
    work.run(&format!("./main {device}")).prints(RIGHT);
    work.run(&format!("./main {device} $NAME.bin")).prints(RIGHT);
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_cpus_binaries_and_objects_run() {
    let work = Work::with(&["stored-2.0.0"]);
    both_run(&work, "cpu", "cpu");
    work.on(Platform::Ours).run("./main cpu cpu.part").prints(RIGHT);
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_epiphanys_run() {
    let work = Work::with(&["stored-2.0.0"]);
    both_run(&work.env("COPRTHR_EPIPHANY", "simulator"), "epiphany", "acc");
}

#[test]
#[ignore = "needs installed-sdk"]
fn knights_corners_run() {
    let work = Work::with(&["stored-2.0.0", "mic/stand-in.sh"]);
    work.run("sh stand-in.sh").succeeds();
    let work = work.env("COPRTHR_SYSFS", work.path("sys")).env("COPRTHR_MIC_SSH", work.path("ssh"));
    both_run(&work.env("COPRTHR_MIC_CC", "cc").env("COPRTHR_CLMESG_LEVEL", "3"), "mic", "acc");
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_tools_list_and_merge_the_objects() {
    let work = Work::with(&["stored-2.0.0"]);
    work.run("clld cpu.o epiphany.o mic.o -o all.o; clnm all.o")
        .succeeds()
        .says("'sums.cl' bin [coprthr:x86_64]")
        .says("'sums.cl' bin [coprthr:e32]")
        .says("'sums.cl' bin [coprthr:mic]")
        .says("'sums.cl' ksym sums");
}
