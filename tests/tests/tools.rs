//! clcc, clld, clnm and libclelf, and the programs that are linked with what they make.

use coprthr_tests::{Platform, Work};

const CLCC: &str = "clcc -I headers -D EXTRA=10";
const LINK: &str = "$INC $LIB -locl -lstdcl";

fn start() -> Work {
    Work::with(&["tools"])
}

/// This machine's device tag in place of `CPU`.
fn tagged(text: &str) -> String {
    text.replace("CPU", std::env::consts::ARCH)
}

#[test]
#[ignore = "needs installed-sdk"]
fn clcc_compiles_for_every_platform_and_clnm_lists_the_result() {
    let work = start();
    let compiled = "clcc1: compile 'FILE' [coprthr:CPU]\nclcc1: compile 'FILE' [pocl:CPU]\n";
    let both = compiled.replace("FILE", "scale.cl") + &compiled.replace("FILE", "shift.cl");
    work.run(&format!("mkdir tmp; TMPDIR=$PWD/tmp {CLCC} scale.cl -c -fopencl -fstdcl -fcuda -fopenmp -x stdcl -mavail shift.cl; rmdir tmp")).prints(&tagged(&both));
    let listing = tagged(
        "clnm: 'scale.cl' bin [coprthr:CPU]\nclnm: 'scale.cl' bin [pocl:CPU]\nclnm: 'scale.cl' ksym scale\n\
         clnm: 'shift.cl' bin [coprthr:CPU]\nclnm: 'shift.cl' bin [pocl:CPU]\nclnm: 'shift.cl' ksym shift\n\
         clnm: 'scale.cl' src [<generic>]\nclnm: 'shift.cl' src [<generic>]\n",
    );
    work.run("clnm out_clcc.o").prints(&listing);
    work.run(&format!(
        "cc by_name.c {LINK} out_clcc.o -s -Wl,--gc-sections,--fatal-warnings; clnm a.out /bin/sh"
    ))
    .prints(&listing);
    work.run("readelf -lW a.out | grep GNU_STACK").succeeds().never_mentions("RWE");
    work.run("rm -r *.cl headers").succeeds();
    for work in work.on_each_platform() {
        work.run("./a.out").passes();
        work.run("./a.out out_clcc.o").passes();
    }
    work.run("cc list.c $INC $LIB -lclelf; ./a.out <out_clcc.o")
        .succeeds()
        .says("scale.cl ksym scale 0\nscale.cl src <generic> 1\n")
        .says("\n8\n");
}

#[test]
#[ignore = "needs installed-sdk"]
fn stored_source_keeps_its_includes_and_definitions() {
    let work = start();
    // With no platform, a kernel that a macro declares is not listed, and is found all the same.
    work.run(&format!("export OCL_ICD_VENDORS=home; {CLCC} scale.cl; clcc shift.cl"))
        .succeeds()
        .complains("only the source is stored");
    work.run("clnm scale.o")
        .prints("clnm: 'scale.cl' ksym scale\nclnm: 'scale.cl' src [<generic>]\n");
    work.run(&format!("rm -r *.cl headers; cc scale.o by_name.c {LINK} shift.o")).prints("");
    for work in work.on_each_platform() {
        work.run("./a.out").passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn binaries_run_with_no_source_no_environment_and_no_compiler() {
    let work = start();
    let line = format!(
        "{CLCC} scale.cl >/dev/null; clcc shift.cl >/dev/null; clld -b scale.o shift.o; rm -r *.cl headers
        mkdir -p bare/lib; cp -P .sdk/lib/*.so* bare/lib
        cc by_name.c out_clld.o $INC -Lbare/lib -lstdcl -Wl,-rpath,\"$PWD/bare/lib\"
        mkdir empty; env -i OCL_ICD_VENDORS=\"$PWD/bare/lib/libcoprthr_opencl.so\" LD_DEBUG=files LD_DEBUG_OUTPUT=loaded ./a.out"
    );
    work.run(&line).passes();
    work.run("env -i ./a.out").passes();
    work.run("cat loaded.*")
        .says("libcoprthr")
        .never_mentions("LLVM")
        .never_mentions("clang")
        .never_mentions("clcc1");
    work.run("clnm a.out").never_mentions(" src ");
    work.on(Platform::Pocl).run("./a.out").passes();
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn an_object_runs_on_an_older_cpu() {
    let work = start();
    let line = format!(
        "{CLCC} -b scale.cl shift.cl >/dev/null; cc by_name.c out_clcc.o {LINK}; qemu-x86_64 -cpu qemu64 ./a.out"
    );
    work.on(Platform::Ours).run(&line).passes();
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_device_without_a_binary_uses_the_source_or_says_why_not() {
    let work = start();
    work.run(&format!(
        "{CLCC} -mplatform coprthr scale.cl shift.cl; cc by_name.c out_clcc.o {LINK}"
    ))
    .succeeds()
    .never_mentions("pocl");
    work.on(Platform::Pocl).run("./a.out").passes();
    work.run(&format!("clld --no-src out_clcc.o; cc by_name.c out_clld.o {LINK}")).prints("");
    work.on(Platform::Pocl)
        .run("./a.out")
        .exits(1)
        .complains(&tagged("no binary for [pocl:CPU], only [coprthr:CPU]"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn strong_binding_makes_a_misspelt_kernel_a_link_error() {
    let work = start();
    work.run(&format!(
        "{CLCC} -k scale.cl; clcc shift.cl; clld -k -j shift.o -o strong.o; clld scale.o strong.o"
    ))
    .succeeds();
    for compiler in ["gcc", "g++", "clang-19", "clang++-19 -x c++"] {
        work.run(&format!("{compiler} -Wall -Wextra -Werror bound.c -x none out_clld.o {LINK}"))
            .prints("");
        for work in work.on_each_platform() {
            work.run("./a.out").passes();
        }
    }
    work.run(&format!("cc -DMISSPELT bound.c out_clld.o {LINK}")).exits(1).complains("_CLkv8shfit");
    work.run(&format!("cc bound.c scale.o shift.o {LINK}")).exits(1).complains("_CLkv8shift");
}

#[test]
#[ignore = "needs installed-sdk"]
fn binding_without_a_kernel_is_an_error() {
    let work = start();
    work.write("none.cl", "static int twice(int x) { return 2 * x; }\n");
    work.write("hidden.cl", "#ifdef ON\n__kernel void k(__global int* a) { *a = 1; }\n#endif\n");
    for line in ["clcc -k none.cl", "clcc -k hidden.cl", "clcc -k -s hidden.cl", "clld -k /bin/sh"]
    {
        let outcome = work.on(Platform::Ours).run(&format!("{line} -o k.o"));
        outcome.exits(255).complains("-k has nothing to bind");
    }
    let work = work.on(Platform::Ours);
    work.run("test ! -e k.o; clcc none.cl").succeeds().complains("warning: no kernel was found");
    work.run("clcc -k -s -DON none.cl hidden.cl -o k.o").prints("");
    work.run("clld -b k.o").exits(255).complains("would link and not run");
    work.write("bad.cl", "__kernel void k() { oops; }\n");
    work.run("clcc -s bad.cl").succeeds().complains("no platform here compiles").complains("oops");
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_failed_write_leaves_the_old_output_or_none() {
    let work = start();
    let work = work.env("OCL_ICD_VENDORS", "home");
    work.run("mkdir out; clcc -s shift.cl; echo old >out/old; ln -s old out/link").succeeds();
    for tool in ["clcc -s shift.cl -o", "clcc -s shift.cl -o out/k.o -MD -MF", "clld shift.o -o"] {
        for output in ["out/new", "out/old", "out/link"] {
            let outcome = work.run(&format!("ulimit -f 0; {tool} {output}"));
            outcome.exits(255).complains(&format!("cannot write '{output}'"));
        }
    }
    work.run("ls -A out; cat out/link").prints("link\nold\nold\n");
    work.run("clnm shift.o >/dev/full").exits(255).complains("No space left");
    work.run("clld shift.o -o /dev/full").exits(255).complains("No space left");
    work.run("umask 027; clld shift.o -o out/link; test -L out/link; stat -c %a out/old")
        .prints("640\n");
    work.run("clld shift.o -o /dev/stdout | cmp - out/old").prints("");
}

#[test]
#[ignore = "needs installed-sdk"]
fn kernels_live_in_the_executable_and_in_several_libraries_at_once() {
    let work = start();
    let line = "value=0; for name in own first second later; do value=$((value + 1))
            echo \"__kernel void $name(__global int* out) { *out = $value; }\" >$name.cl
            clcc -j -k $name.cl; cc -c -fPIC -DNAME=$name part.c $INC -o $name-host.o
            cc -shared $name-host.o $name.o $LIB -lstdcl -o lib$name.so; done
        cc parts.c own-host.o own.o $INC $LIB -L. -lfirst -lsecond -lstdcl -Wl,-rpath,\"$PWD\"; cc host.c -o host; clnm libfirst.so";
    work.run(line).succeeds().says("clnm: 'first.cl' ksym first");
    for work in work.on_each_platform() {
        work.run("./a.out").passes();
        work.run("./host").prints("4\n");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn filters_choose_platforms_and_devices() {
    let work = start();
    let work =
        work.with_vendor("AMD Accelerated Parallel Processing", "gpu").env("DISGUISE_OFFLINE", "1");
    let tags = |line: &str| {
        work.run(&format!(
            "{line} -o x.o >/dev/null; clnm x.o | sed -n 's/.* bin //p; s/.* src .*/src/p' | xargs"
        ))
        .succeeds()
        .stdout
        .clone()
    };
    work.run("clcc -mall shift.cl").succeeds();
    for (line, expected) in [
        ("clcc shift.cl", "[amdapp:Model 9] [coprthr:CPU] src"),
        ("clcc shift.cl -mall -b -mplatform=AMD", "[amdapp:Model 9] [amdapp:Absent]"),
        ("clcc -mdevice absent shift.cl", "[amdapp:Absent] src"),
        ("clcc shift.cl -mdevice-exclude=amd:", "[coprthr:CPU] src"),
        ("clcc shift.cl -s", "src"),
        (
            "clld shift.o -mall -mcpu -mgpu -mrpu",
            "[amdapp:Model 9] [amdapp:Absent] [coprthr:CPU] src",
        ),
        ("clld shift.o -mavail -b", "[amdapp:Model 9] [coprthr:CPU]"),
        (
            "clld shift.o -mplatform-exclude coprthr '-mdevice-exclude=amdapp:model 9'",
            "[amdapp:Absent] src",
        ),
        ("clld shift.o -mplatform=amd,coprthr -mdevice=Absent", "[amdapp:Absent] src"),
        ("clld shift.o --no-bin", "src"),
        ("clld shift.o -s", "src"),
    ] {
        assert_eq!(tags(line).trim_end(), tagged(expected), "{line}");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn clld_joins_what_was_compiled_on_two_machines() {
    let work = start();
    work.on(Platform::Ours).run("clcc -b shift.cl -o here.o; cc -c host.c").succeeds();
    work.on(Platform::Pocl).run("clcc -b shift.cl -o there.o").succeeds();
    work.run("clld -v here.o host.o there.o").prints(&tagged(
        "clld: 'shift.cl' bin [coprthr:CPU]\nclld: 'shift.cl' bin [pocl:CPU]\nclld: 'shift.cl' ksym shift\n",
    ));
}

#[test]
#[ignore = "needs installed-sdk"]
fn dumped_binaries_can_be_opened() {
    let work = start();
    work.run(&format!("cat scale.cl shift.cl >k.cl; {CLCC} --dump-bin k.cl; cc by_name.c {LINK}"))
        .succeeds();
    work.on(Platform::Ours).run(&tagged("./a.out k.clbin.3.CPU")).passes();
    work.on(Platform::Pocl).run(&tagged("./a.out k.clbin.0.CPU")).passes();
    work.on(Platform::Ours)
        .run(&tagged("./a.out k.clbin.0.CPU"))
        .exits(1)
        .complains("the binary is damaged, or is not for");
}

#[test]
#[ignore = "needs installed-sdk"]
fn output_is_the_same_in_another_folder_at_another_time() {
    let work = start();
    let line = format!(
        "for folder in a 'b é'; do mkdir \"$folder\"; cp -R scale.cl headers \"$folder\"
        (cd \"$folder\"; COPRTHR_CACHE_MB=0 {CLCC} -k scale.cl; clld scale.o); done; cmp a/scale.o b*/scale.o; cmp a/out_clld.o b*/out_clld.o"
    );
    work.on(Platform::Ours).run(&line).succeeds();
}

#[test]
#[ignore = "needs installed-sdk"]
fn dependency_files_make_make_rebuild() {
    let work = start();
    work.run("mv headers 'my $headers'; clcc -s -MD -MP '-Imy $headers' -DEXTRA=1 scale.cl -o k.o; cat k.d").prints(
        "k.o: scale.cl my\\ $$headers/factor.h my\\ $$headers/nested.h\nmy\\ $$headers/factor.h:\nmy\\ $$headers/nested.h:\n",
    );
    work.write("Makefile", "k.o:\n\t@echo rebuilt\ninclude k.d\n");
    work.run("make -s; touch -d tomorrow my*/nested.h; make -s 2>/dev/null").prints("rebuilt\n");
    work.run("clcc -s -MD -MF deps -MT 'a b' shift.cl; cat deps").prints("a b: shift.cl\n");
    // A source may have any extension, even the rule's.
    work.run("cp shift.cl shift.d; clcc -s -MD shift.d").exits(255).complains("another with -MF");
    work.run("cmp shift.cl shift.d").succeeds();
}

#[test]
#[ignore = "needs installed-sdk"]
fn cmake_compiles_kernels_into_a_target() {
    let work = start();
    let work = work.on(Platform::Ours).env("CMAKE_PREFIX_PATH", &work.prefix);
    work.run("(cmake -B 'the build' && cmake --build 'the build') >/dev/null; LD_LIBRARY_PATH= the*/bound").passes();
    work.write("headers/nested.h", "#define NESTED 3\n");
    work.run("cmake --build 'the build'")
        .succeeds()
        .says("Compiling kernels scale.cl")
        .never_mentions("shift.cl");
}

#[test]
#[ignore = "needs installed-sdk"]
fn cmake_finds_kernels_in_every_kind_of_library_with_the_targets_settings() {
    let work = start();
    let work = work.on(Platform::Ours).env("CMAKE_PREFIX_PATH", &work.prefix);
    work.run("(cmake -S libraries -B build && cmake --build build) >/dev/null").succeeds();
    for program in ["STATIC", "OBJECT", "SHARED", "STATIC_nested", "OBJECT_nested"] {
        work.run(&format!("build/programs/with_{program}")).prints("47\n");
    }
    work.run("cmake -DTENS=9 build >/dev/null; cmake --build build --target with_OBJECT >/dev/null; build/programs/with_OBJECT")
        .prints("97\n");
}

#[test]
#[ignore = "needs installed-sdk"]
fn clcc_takes_a_makefiles_flags_and_its_symbol_draws_an_object_from_an_archive() {
    let work = start().on(Platform::Ours);
    work.write("tens.h", "#define TENS 3\nstatic int spare(void) { int idle; return 0; }\n");
    work.run(
        "clcc -O2 -g -Wall -Wno-maybe-uninitialized -fPIC -std=c99 -march=native -pthread -Wl,-z,now \\
            -isystem libraries/settings -include tens.h --symbol=mine -c libraries/answer.cl",
    )
    .succeeds()
    .says("'libraries/answer.cl' [coprthr:")
    .says("unused variable 'idle'");
    work.run(&format!(
        "ar rcs libmine.a answer.o; cc libraries/ask.c libraries/programs/main.c -u mine libmine.a {LINK}; ./a.out"
    ))
    .prints("37\n");
}

#[test]
#[ignore = "needs installed-sdk"]
fn errors_name_file_line_and_column() {
    let work = start();
    work.write("bad file's.cl", "#ifdef NEVER\n#include \"headers/factor.h\"\n#endif\n#include \"bad.h\"\n__kernel void k() { two; }\n");
    work.write("bad.h", "\nvoid f(void) { one; }\n");
    for work in work.on_each_platform() {
        let outcome = work.run("clcc bad*.cl -o bad.o");
        outcome
            .exits(255)
            .says("] FAILED\n")
            .says("bad.h:2:16")
            .says("bad file's.cl:5:21")
            .complains("did not compile");
    }
    assert!(!work.path("bad.o").exists());
}

#[test]
#[ignore = "needs installed-sdk"]
fn mistakes_on_the_command_line_are_named() {
    let work = start();
    for (line, message) in [
        ("clcc nowhere.cl", "clcc: 'nowhere.cl' no such file\n"),
        ("clld nowhere.o", "clld: 'nowhere.o' no such file\n"),
        ("clnm nowhere.o", "clnm: 'nowhere.o' no such file\n"),
        ("clcc --fast shift.cl", "unknown option '--fast'"),
        ("clcc -s -b shift.cl", "give one"),
        ("clcc -x java shift.cl", "-x takes"),
        ("clcc shift.cl -o shift.cl", "both an input and the output"),
        ("clcc /bin/sh", "is not source text"),
        ("clcc -b -mplatform=nvidia,amd -mdevice=none shift.cl", "no OpenCL device matches"),
        ("clcc --coprthr-cc shift.cl", "needs -mtarget="),
        ("clcc -mtarget=arm32 shift.cl", "needs --coprthr-cc"),
        ("clcc --coprthr-cc -mtarget=e32_emek shift.cl", "'e32_emek' was not built"),
        ("clcc --coprthr-cc -mtarget=vax shift.cl", "'vax' is unknown"),
    ] {
        work.run(line).exits(255).complains(message);
    }
    work.run("clcc --version; clld --version; clnm -V").succeeds().says("clnm (coprthr) 2.");
    work.run("clcc -h; clld -h; clnm -h").succeeds().says("usage: clld");
    work.run("clcc --coprthr-cc --targets").succeeds().says("supported targets: -mtarget=x86_64 ");
}

#[test]
#[ignore = "needs installed-sdk"]
fn truncated_foreign_and_damaged_objects_get_clear_errors() {
    let work = start();
    work.run(&format!("{CLCC} -s scale.cl shift.cl -o good.o; cc by_name.c {LINK} -o opener"))
        .succeeds();
    let good = work.read("good.o");
    let frame = good.windows(8).position(|bytes| bytes == b"CPRTHCLE").unwrap();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    for (bytes, status, message) in [
        (good[..good.len() / 2].to_vec(), 254, "damaged or cut short"),
        (changed(frame + 40), 254, "kernel table is damaged"),
        (changed(frame + 8), 254, "has format version 3 and this SDK reads 1"),
        (b"some text".to_vec(), 255, "not an ELF or COFF file"),
        (Vec::new(), 255, "not an ELF or COFF file"),
    ] {
        work.write("bad.o", bytes);
        work.run("clnm bad.o good.o")
            .exits(status)
            .complains("'bad.o'")
            .complains(message)
            .says("ksym scale");
        work.run("clld good.o bad.o").exits(status).complains(message);
        if status == 254 {
            work.run("./opener bad.o").exits(1).complains(message);
        }
    }
    assert!(!work.path("out_clld.o").exists());
    work.write("bad.o", changed(frame + 40));
    work.run(&format!("cc by_name.c bad.o {LINK}; ./a.out"))
        .exits(1)
        .complains("kernels linked into this program are left out");
    work.run("clcc -s --coprthr-cc -mtarget=arm32 shift.cl; clld good.o shift.o")
        .exits(255)
        .complains("'shift.o' is ARMv7 ELF");
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_report_says_how_each_kernel_was_vectorised() {
    let work = start();
    let work = work.on(Platform::Ours);
    work.write("k.cl", "__kernel void pick(__global float* out, __global float* in, __global int* at)\n{\n    int i = get_global_id(0);\n    out[i] = in[at[i]];\n}\n");
    work.run("clcc --report k.cl")
        .succeeds()
        .says("k.cl: kernel pick [")
        .says("]: width ")
        .says("1 gather (k.cl:4)");
    work.run("COPRTHR_VECTOR_WIDTH=1 clcc --report k.cl").succeeds().says("]: scalar\n");
}

#[test]
#[ignore = "needs installed-sdk"]
fn cross_objects_have_their_targets_format() {
    let work = start();
    for (target, tag, header) in [
        ("x86_64", "x86_64", "X86-64"),
        ("i386", "i386", "80386"),
        ("arm32", "ARMv7", "Version5 EABI"),
        ("arm32_android", "ARMv7", "Version5 EABI"),
        ("aarch64", "aarch64", "AArch64"),
        ("x86_64_freebsd", "x86_64", "FreeBSD"),
        ("x86_64_windows", "x86_64", "pe-x86-64"),
    ] {
        let outcome = work.run(&format!(
            "clcc --coprthr-cc -mtarget={target} -k -b shift.cl; clld shift.o; clnm out_clld.o"
        ));
        outcome
            .succeeds()
            .says(&format!("clnm: 'shift.cl' bin [coprthr:{tag}]\nclnm: 'shift.cl' ksym shift\n"));
        work.run("readelf -h out_clld.o || objdump -f out_clld.o").says(header);
    }
    let line = format!(
        "{CLCC} --coprthr-cc -mtarget={} -k -b scale.cl shift.cl >/dev/null; cc bound.c out_clcc.o {LINK}; ./a.out",
        std::env::consts::ARCH
    );
    work.on(Platform::Ours).run(&line).passes();
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn cross_linkers_take_cross_objects() {
    let work = start();
    work.write(
        "main.c",
        "extern const char _CLkv8shift[];\nint main(void) { return *_CLkv8shift; }\n",
    );
    for (target, triple) in [
        ("i386", "i686-linux-gnu"),
        ("arm32", "arm-linux-gnueabihf"),
        ("aarch64", "aarch64-linux-gnu"),
        ("x86_64_windows", "x86_64-w64-mingw32"),
    ] {
        let line = format!(
            "clcc --coprthr-cc -mtarget={target} -k shift.cl; {triple}-gcc main.c shift.o -s -Wl,--fatal-warnings -o main.exe; clnm main.exe"
        );
        work.run(&line).succeeds().says("ksym shift");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn plain_c_kernels_work_through_stdcl_and_clcc() {
    let work = Work::with(&["plain_c"]);
    work.run(&format!("cc main.c {LINK}; ./a.out kernels.c")).passes();
    // PoCL cannot compile them, which does not stop the build.
    work.run("clcc kernels.c -o k.o")
        .succeeds()
        .complains("warning: 'kernels.c' did not compile for [pocl:");
    work.run("clnm k.o")
        .says("ksym publish")
        .says("ksym through_view")
        .says("ksym mixed")
        .never_mentions("twice");
    for strip in ["-b", "-s"] {
        work.run(&format!("clld {strip} k.o; cc main.c out_clld.o {LINK}; ./a.out")).passes();
    }
    work.on(Platform::Ours)
        .run(&format!(
            "clcc -b -DENTRY=__kernel kernels.c >/dev/null; cc main.c kernels.o {LINK}; ./a.out"
        ))
        .passes();
    work.write(
        "system.c",
        "#include <pthread.h>\nvoid size(int* out) { *out = sizeof(pthread_mutex_t); }\n",
    );
    work.on(Platform::Ours).run("clcc system.c; clnm system.o").succeeds().says("ksym size");
}

#[test]
#[ignore = "needs installed-sdk"]
fn strict_opencl_c_keeps_its_own_diagnostics() {
    let work = start();
    let work = work.on(Platform::Ours);
    work.write("k.cl", "__kernel void k(float* x) { *x = 1; }\n");
    work.run("clcc k.cl").succeeds();
    work.run("clcc -cl-std=CL1.2 k.cl").exits(255).says("k.cl:1:").says("address space");
    work.write("k.cl", "__kernel void k(__global float4* x) { x->q = 1; }\n");
    work.run("clcc k.cl").exits(255).says("k.cl:1:").says("vector component");
}
