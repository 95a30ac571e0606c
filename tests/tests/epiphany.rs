//! The Epiphany device from C, on the simulator.

use coprthr_tests::{Platform, Work, repository};

fn simulated(programs: &[&str]) -> Work {
    Work::with(programs).on(Platform::Ours).env("COPRTHR_EPIPHANY", "simulator")
}

/// Commands have a home of their own, so they are told where the real one's toolchain is.
fn with_toolchain(programs: &[&str]) -> Work {
    let mut work = simulated(programs);
    for name in ["HOME", "XDG_CACHE_HOME", "COPRTHR_FETCH_DIR", "COPRTHR_EPIPHANY_CC"] {
        work = std::env::var_os(name).map_or(work.clone(), |value| work.env(name, value));
    }
    work
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_examples_run_on_stdacc() {
    let work = with_toolchain(&[]);
    let work = work.env("EXAMPLES", repository().join("sdk/examples/c"));
    let run = |name| {
        work.env("NAME", name).run(
            "cp \"$EXAMPLES/$NAME.cl\" .
            sed 's/stdgpu ? stdgpu : stddev/stdacc/' \"$EXAMPLES/$NAME.c\" >main.c
            grep -q stdacc main.c
            cc -O2 main.c $INC $LIB -lstdcl -lm -o main && ./main",
        )
    };
    run("matvec").succeeds().says("on Epiphany E16G301 (simulated)").says("1024 of 1024");
    run("nbody").succeeds().says("1024 of 1024");
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn a_reduction_runs_from_source_and_from_clcc_s_object() {
    let work = with_toolchain(&["epiphany"]);
    let expected = "group 0: 2.5 31,7\n100 of 100 sums are right.\n";
    work.run("cc reduce.c $INC $LIB -lstdcl -o reduce && ./reduce").prints(expected);
    work.run("clcc --coprthr-cc -mtarget=e32 -b reduce.cl; sed -i 's/\"reduce.cl\"/0/' reduce.c")
        .succeeds();
    work.env("COPRTHR_EPIPHANY_CC", "absent")
        .run("cc reduce.c reduce.o $INC $LIB -lstdcl -o linked && ./linked")
        .prints(expected);
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn barriers_count_arrivals_and_a_trap_fails_the_launch() {
    let work = with_toolchain(&["stdcl/run_kernel.c"]);
    work.write(
        "arms.cl",
        "void k(int* out) {
            int own = get_global_id(0);
            if (own == 0) { barrier(0); for (int j = 1; j < 8; j++) out[0] += out[j]; }
            else { out[own] = own; barrier(0); } }",
    );
    work.write("trap.cl", "void k(int* out) { if (!out[0]) __builtin_trap(); }");
    work.run("cc run_kernel.c $INC $LIB -lstdcl -o run; ./run arms.cl acc")
        .prints("28 1 2 3 4 5 6 7\n");
    work.run("./run trap.cl acc").exits(2).complains("called __builtin_trap()");
    work.write("wild.cl", "void k(int* out) { if (get_global_id(0) == 6) *(int*)0x7770000 = 1; }");
    work.run("./run wild.cl acc").exits(2).complains("core 0x84a").complains("at 0x07770000");
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_low_level_api_runs_streams_and_threads() {
    let work = with_toolchain(&["coprthr"]);
    work.run("for p in stream threads cc; do cc $p.c $INC $INC/coprthr $LIB -lcoprthr -o $p; done")
        .succeeds();
    let work = work.env("COPRTHR_CLMESG_LEVEL", "0").env("COPRTHR_LOCK_DIR", work.path(""));
    for line in ["./stream e32", "./threads e32 8", "./threads e32 40", "./cc e32 -mtarget=e32"] {
        work.run(line).passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_simulator_is_an_accelerator_on_our_platform() {
    let work = simulated(&[]);
    work.run("clinfo --raw | tr -s ' '")
        .says("CL_DEVICE_NAME Epiphany E16G301 (simulated)")
        .says("CL_DEVICE_TYPE CL_DEVICE_TYPE_ACCELERATOR")
        .says("CL_DEVICE_MAX_COMPUTE_UNITS 16");
    work.env("COPRTHR_EPIPHANY", "off").run("clinfo -l").succeeds().never_mentions("Epiphany");
}

#[test]
#[ignore = "needs installed-sdk"]
fn each_tool_says_what_is_missing() {
    let work = simulated(&["epiphany"]);
    work.run("cc reduce.c $INC $LIB -lstdcl -o reduce").succeeds();
    let work = work.env("EPIPHANY_HOME", work.path("esdk"));
    let bare = work.env("COPRTHR_EPIPHANY_CC", "e-gcc-absent");
    bare.run("clcc --coprthr-cc -mtarget=e32 reduce.cl")
        .exits(255)
        .says("there is no such program");
    bare.run("./reduce").exits(1).complains("there is no such program");

    let board = work.env("COPRTHR_EPIPHANY", "board");
    board.run("./reduce").exits(1).says("no accelerator").complains("there is no eSDK in");
    board.run("mkdir -p esdk/tools; clinfo -l").succeeds().complains("libe-hal.so");
    work.env("COPRTHR_EPIPHANY", "sim").run("./reduce").complains("board, simulator or off");
}
