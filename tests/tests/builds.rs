//! Building kernels inside a user's program: headers, the cache, and faults of the compiler.

use coprthr_tests::accounts::Accounts;
use coprthr_tests::{Platform, Work};

const ONES: &str = "1 1 1 1 1 1 1 1\n";
const TWOS: &str = "2 2 2 2 2 2 2 2\n";

fn with_runner(work: &Work) -> Work {
    work.run("cc run_kernel.c $INC $LIB -lstdcl -o run").succeeds();
    work.on(Platform::Ours)
}

/// With a cache of its own.
fn runner() -> Work {
    let work = with_runner(&Work::with(&["stdcl/run_kernel.c"]));
    work.env("COPRTHR_CACHE_DIR", work.path("cache"))
}

fn kernel(start: &str, value: &str) -> String {
    format!("{start}\nkernel void k(global int* out) {{ out[get_global_id(0)] = {value}; }}\n")
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn a_header_that_another_account_left_never_stands_in_for_a_standard_one() {
    let Accounts { owner, stranger, .. } = Accounts::with(&["stdcl/run_kernel.c"]);
    let owner = with_runner(&owner);
    for name in ["stdcl.h", "stdbool.h", "stddef.h", "math.h", "features.h", "stdio.h"] {
        stranger.write(name, "#error planted\n");
    }
    stranger.run("mkfifo opencl-c-base.h").succeeds();
    stranger.write("shared.h", "#define SHARED 1\n");
    let headers =
        "#include \"stdcl.h\"\n#include \"math.h\"\n#include <stdio.h>\n#include \"shared.h\"";
    owner.write("bare.cl", kernel("", "1"));
    owner.write("plain.cl", kernel(headers, "SHARED * (EOF < 0)"));
    for work in [owner.clone(), owner.env("CPATH", ".")] {
        work.run("./run bare.cl").prints(ONES);
        work.run("./run plain.cl").prints(ONES);
    }
    owner.run("clcc plain.cl && ! grep -q planted plain.o").succeeds();
}

#[test]
#[ignore = "needs installed-sdk, root"]
fn another_accounts_fifo_in_the_cache_is_a_miss() {
    let Accounts { owner, stranger, .. } = Accounts::with(&["stdcl/run_kernel.c"]);
    let owner = with_runner(&owner).env("COPRTHR_CACHE_DIR", owner.path("cache"));
    owner.write("k.cl", kernel("", "1"));
    owner.run("umask 0; ./run k.cl").prints(ONES);
    stranger.run("entry=$(echo cache/*/*); rm -f $entry; mkfifo -m 666 $entry").succeeds();
    owner.run("timeout 300 ./run k.cl").prints(ONES);
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_cache_never_serves_what_a_header_would_now_say_otherwise() {
    let work = runner();
    work.write("k.cl", kernel("#include \"own.h\"", "VALUE"));
    let cases = [
        (
            "#if __has_include(\"more.h\")\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n",
            "touch more.h",
        ),
        ("constant int number =\n#embed \"byte\"\n;\n#define VALUE number\n", "printf '\\2' >byte"),
    ];
    for (header, change) in cases {
        work.write("own.h", header);
        work.run("printf '\\1' >byte; touch -d '1 hour ago' own.h; ./run k.cl 2>/dev/null")
            .prints(ONES);
        work.run(&format!("{change}; ./run k.cl 2>/dev/null")).prints(TWOS);
    }
    work.write("own.h", "#define VALUE (__DATE__[10] - '0')\n");
    let work = work.env("SOURCE_DATE_EPOCH", "40000000");
    work.run("touch -d '1 hour ago' own.h; ./run k.cl").prints(ONES);
    work.env("SOURCE_DATE_EPOCH", "70000000").run("./run k.cl").prints(TWOS);
}

#[test]
#[ignore = "needs installed-sdk"]
fn nor_what_another_clang_compiled() {
    let work = runner();
    work.write("k.cl", kernel("", "VALUE"));
    let work = work.env("COPRTHR_CLANG", work.path("clang"));
    for (value, expected) in [("1", ONES), ("02", TWOS)] {
        work.write("clang", format!("#!/bin/sh\nexec clang-19 -DVALUE={value} \"$@\"\n"));
        work.run("chmod +x clang; ./run k.cl").prints(expected);
    }
    work.run("rm clang; ./run k.cl").prints(TWOS);
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_limit_on_file_sizes_only_turns_the_cache_off() {
    let work = runner();
    work.write("k.cl", kernel("", "1"));
    work.run("ulimit -f 0; ./run k.cl; test ! -e cache").prints(ONES);
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_program_that_crashes_the_compiler_is_built_scalar() {
    let work = runner();
    work.write("k.cl", kernel("", "1"));
    let crashes_once = "#!/bin/sh\n[ -e crashed ] || { touch crashed; kill -SEGV $$; }\nexec \"$PREFIX/bin/clcc1\"\n";
    work.write("clcc1", crashes_once);
    let work = work.env("COPRTHR_CLCC1", work.path("clcc1"));
    work.run("chmod +x clcc1; ./run k.cl").exits(1).complains("SIGSEGV");
    work.env("COPRTHR_NO_FALLBACK", "")
        .run("rm crashed; clcc --report k.cl 2>&1")
        .succeeds()
        .says("so the program is built scalar")
        .says("scalar, because widening is turned off");
}

#[test]
#[ignore = "needs installed-sdk"]
fn stages_are_timed_and_verified_whatever_the_cache_holds() {
    let work = runner();
    work.write("k.cl", kernel("", "1"));
    let watched = work.env("COPRTHR_TIME_STAGES", "1").env("COPRTHR_VERIFY", "1");
    for build in ["./run k.cl", "clcc k.cl"] {
        let timed =
            || _ = watched.run(build).succeeds().complains("ms  widen").complains("ms  verify");
        timed();
        work.run("test ! -e cache").succeeds();
        work.run(build).succeeds().never_mentions("time:");
        timed();
        work.run("rm -r cache").succeeds();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_trap_fails_the_launch() {
    let work = runner();
    work.write(
        "k.cl",
        kernel("int f(int i) { if (i == 5) __builtin_trap(); return i; }", "f(get_global_id(0))"),
    );
    work.run("./run k.cl").exits(2).complains("__builtin_trap()");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_compiler_on_another_machine_gets_the_included_files_and_is_cached() {
    let work = Work::with(&["stdcl/run_kernel.c"]).on(Platform::Ours);
    // As on another machine, it starts in an empty folder and has a clang of its own.
    work.write("far away", "#!/bin/sh\necho >>runs; cd home; unset COPRTHR_CLANG; exec \"$1\"\n");
    work.write("value.h", "#define VALUE 41\n");
    work.write("k.cl", "#include <stdcl.h>\n#include \"value.h\"\nkernel void k(global int* out) { out[get_global_id(0)] = VALUE; }");
    work.run("chmod +x 'far away'; cc run_kernel.c $INC $LIB -lstdcl").succeeds();
    let command = format!("\"./far away\" \"{}\"", work.prefix.join("bin/clcc1").display());
    let work = work.env("COPRTHR_REMOTE_COMPILER", command).env("COPRTHR_CLANG", "absent");
    let work = work.env("COPRTHR_CACHE_DIR", work.path("cache"));
    work.run("./a.out k.cl; ./a.out k.cl; wc -l <runs")
        .prints("41 41 41 41 41 41 41 41\n41 41 41 41 41 41 41 41\n1\n");
    work.run("sed -i s/41/42/ value.h; ./a.out k.cl").says("42 42");
}
