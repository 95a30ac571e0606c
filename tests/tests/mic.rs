//! The Knights Corner path, with the agent built by this machine's compiler and run as a local
//! process. That proves the generated C and the protocol, and nothing about a card.

use coprthr_tests::{Platform, Work};

fn with_cards(programs: &[&str]) -> Work {
    let work = Work::with(&["mic", "coprthr", "stdcl/arguments.c", "stdcl/arguments.cl"]);
    work.run("sh stand-in.sh").succeeds();
    for program in programs {
        let library = if *program == "accelerator" { "-locl -lstdcl" } else { "-lcoprthr" };
        work.run(&format!("cc {program}.c $INC $INC/coprthr $LIB {library} -o {program}"))
            .succeeds();
    }
    let work = work.env("COPRTHR_SYSFS", work.path("sys")).env("COPRTHR_MIC_SSH", work.path("ssh"));
    // Level 3 hides the warning that this compiler is not the card's.
    work.env("COPRTHR_MIC_CC", "cc").env("COPRTHR_CLMESG_LEVEL", "3").on(Platform::Ours)
}

#[test]
#[ignore = "needs installed-sdk"]
fn cards_are_accelerators_with_source_a_dumped_binary_or_an_object() {
    let work = with_cards(&["accelerator"]);
    work.run("./accelerator reduce.cl").passes();
    work.run("clcc --coprthr-cc -mtarget=mic -b --dump-bin reduce.cl")
        .succeeds()
        .says("[coprthr:mic]")
        .says("made code for another machine than Knights Corner");
    work.run("./accelerator reduce.clbin.3.mic").passes();
    work.run("cc accelerator.c reduce.o $INC $LIB -locl -lstdcl && ./a.out").passes();
    work.run("find mic0 mic1 -mindepth 1").prints("");
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_matrix_and_nbody_examples_are_right_on_a_card() {
    let work = with_cards(&[]);
    work.run("cp .sdk/share/coprthr/examples/c/* .; sed -i 's/stdgpu ? stdgpu : stddev/stdacc/' matvec.c nbody.c").succeeds();
    for example in ["matvec", "nbody"] {
        work.run(&format!("cc -O2 {example}.c $INC $LIB -lstdcl -lm && ./a.out"))
            .succeeds()
            .says(" right.\n");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn streams_threads_and_the_cross_compiler_reach_a_card() {
    let work = with_cards(&["stream", "threads", "cc"]);
    for line in ["./stream mic", "./threads mic 12", "./cc mic -mtarget=mic"] {
        work.env("COPRTHR_CLMESG_LEVEL", "0").run(line).passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn kernels_print_and_their_faults_are_reported() {
    let work = with_cards(&["run"]);
    work.run(r#"./run mic:1 'void k(void) { char word[] = "two"; printf("%d %s %.1f\n", 1, word, 3.0); }'"#)
        .prints("1 two 3.0\n");
    work.run("./run mic 'void absent(void); void k(void) { absent(); }'")
        .exits(1)
        .complains("undefined reference to `absent'");
    work.run("./run mic 'void k(void) { *(volatile int*)8 = 1; }'")
        .exits(2)
        .complains("the agent on mic0 has ended");
    work.run("./run mic 'void k(void) { __builtin_trap(); }'")
        .exits(2)
        .complains("__builtin_trap()");
}

#[test]
#[ignore = "needs installed-sdk"]
fn what_is_missing_is_named() {
    let work = with_cards(&["run"]);
    let run = |setup: &str| work.run(&format!("{setup} ./run mic 'void k(void) {{}}'"));
    run("COPRTHR_MIC_SSH=false").exits(2).complains("`ssh mic0 true` must work");
    run("COPRTHR_MIC_CC=/absent/icc")
        .exits(1)
        .complains("cannot run the card's compiler /absent/icc");
    run("printf ready >sys/class/mic/mic0/state; rm -r sys/class/mic/mic1/*; mkdir sys/class/mic/mic1/info; echo x200 >sys/class/mic/mic1/info/mic_family;")
        .exits(1)
        .complains("mic0 is 'ready', not online")
        .complains("mic1 is a Knights Landing card");
    run("rm -r sys;").exits(1).complains("lists no Xeon Phi card");
}

#[test]
#[ignore = "needs installed-sdk"]
fn intels_compiler_is_found_and_asked_for_the_card() {
    let work = with_cards(&[]);
    work.write("intel/icc", "#!/bin/sh\necho \"icc got $*\"\nexit 1\n");
    work.run("chmod +x intel/icc; COPRTHR_MIC_CC= PATH=$PWD/intel:$PATH clcc --coprthr-cc -mtarget=mic reduce.cl")
        .exits(255)
        .says("icc got -mmic -std=c99");
}

#[test]
#[ignore = "needs installed-sdk"]
fn knights_landing_is_a_target_of_the_cpu_driver() {
    let work = Work::with(&["mic"]);
    work.run("clcc --coprthr-cc -mtarget=mic_knl --report reduce.cl")
        .succeeds()
        .says("kernel reduce [knl]: width ")
        .never_mentions("avx512");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_card_gets_a_pointer_at_any_offset_and_converted_numbers() {
    let work = with_cards(&[]);
    work.run("cc arguments.c $INC $LIB -lstdcl").succeeds();
    work.run("ANY_OFFSET=1 COPRTHR_CLMESG_LEVEL=2 ./a.out arguments.cl").passes();
}
