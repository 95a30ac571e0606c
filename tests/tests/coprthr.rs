//! The low-level API on the CPU, from C.

use coprthr_tests::Work;

/// The programs provoke many failures, whose messages are turned off.
fn built(program: &str, compiler: &str, libraries: &str) -> Work {
    let work = Work::with(&["coprthr"]);
    let flags = "-Wall -Wextra -Werror $INC $INC/coprthr $LIB";
    work.run(&format!("{compiler} {program}.c {flags} {libraries} -o {program}")).succeeds();
    work.env("COPRTHR_CLMESG_LEVEL", "0").env("COPRTHR_LOCK_DIR", work.path(""))
}

#[test]
#[ignore = "needs installed-sdk"]
fn streams() {
    let work = built("stream", "cc", "-lcoprthr");
    work.run("./stream cpu").passes();
    work.run("COPRTHR_MAX_NUM_ENGINES=1 ./stream cpu").passes();
    work.run("COPRTHR_CLMESG_LEVEL=3 ./stream cpu")
        .complains("coprthr_dexec: 'is_null' takes 2 arguments, not 1")
        .complains("coprthr_dwrite: the range ends at byte 9 of a block of 8")
        .complains("coprthr_getsym: the program has no function 'absent'; it has: affine, gate");
}

#[test]
#[ignore = "needs installed-sdk"]
fn threads_outnumber_the_cores() {
    let work = built("threads", "cc", "-lcoprthr");
    work.run("./threads cpu 40").passes();
    work.run("COPRTHR_MAX_NUM_ENGINES=1 taskset 1 ./threads cpu 8").passes();
}

#[test]
#[ignore = "needs installed-sdk"]
fn devices_and_their_locks_from_c_and_cxx() {
    for compiler in ["cc", "c++ -x c++"] {
        let work = built("device", compiler, "-lcoprthr -pthread");
        work.run("./device").passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_cross_compiler_under_either_library_name() {
    for libraries in ["-lcoprthr", "-lcoprthr -lcoprthrcc"] {
        let work = built("cc", "cc", libraries);
        work.run(&format!("./cc cpu -mtarget={}", std::env::consts::ARCH)).passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn each_header_stands_alone_in_old_c() {
    let work = Work::with(&[]);
    for header in ["coprthr.h", "coprthr_thread.h", "coprthr_cc.h"] {
        work.write("old.c", format!("#include <{header}>\n#include <coprthr_dev.h>\ncoprthr_sym_t s; coprthr_t t;\nint main(void) {{ return sleep(0); }}\n"));
        work.run("cc -std=gnu89 -Wall -Werror -c old.c $INC $INC/coprthr").succeeds();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn kernels_reach_the_device_header_through_another_and_as_opencl_c() {
    let work = Work::with(&[]);
    work.write("common.h", "#include <coprthr.h>\n");
    work.write(
        "lock.cl",
        "#include \"common.h\"\n__kernel void k(__global int* m) { coprthr_mutex_lock(m); }",
    );
    work.write(
        "index.cl",
        "#include <coprthr.h>\nkernel void k(global int* p) { *p = coprthr_get_thread_index(); }",
    );
    work.run("clcc -mplatform=coprthr lock.cl; clcc -mplatform=coprthr -cl-std=CL1.2 index.cl")
        .succeeds();
}
