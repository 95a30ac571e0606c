//! STDCL's C interface, from C and C++, on our driver and on PoCL.

use coprthr_tests::{Platform, Work};

/// Builds a program as C and as C++, with warnings as errors and the link line of 2014.
fn build(program: &str) -> Work {
    let work = Work::with(&["stdcl"]);
    let rest = format!("-Wall -Wextra -Werror {program}.c $INC $LIB -locl -lstdcl -pthread");
    work.run(&format!("cc {rest} -o c; c++ -x c++ {rest} -o cxx")).prints("");
    work
}

fn passes_everywhere(work: &Work) {
    for work in work.on_each_platform() {
        work.run("./c").passes();
        work.run("./cxx").passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn contexts() {
    passes_everywhere(&build("contexts"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn loading() {
    passes_everywhere(&build("loading"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn memory() {
    passes_everywhere(&build("memory"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn launches_and_events() {
    passes_everywhere(&build("launch").env("COPRTHR_OPENCL_PROFILING_ENABLE", "1"));
}

/// Our CPU takes a pointer at any offset.
fn with_offsets(work: &Work) -> [Work; 2] {
    [work.on(Platform::Ours).env("ANY_OFFSET", "1"), work.on(Platform::Pocl)]
}

#[test]
#[ignore = "needs installed-sdk"]
fn arguments_arrive_as_they_were_passed_or_are_refused() {
    let work = build("arguments");
    work.run("clang-19 -Wall -Wextra -Werror arguments.c $INC $LIB -lstdcl -o clang").prints("");
    let [ours, pocl] = with_offsets(&work.env("COPRTHR_CLMESG_LEVEL", "2"));
    for program in ["./c", "./cxx", "./clang"] {
        ours.run(&format!("{program} arguments.cl")).passes();
        pocl.run(&format!("{program} arguments.cl")).passes();
    }
    ours.run("cldebug --check ./c arguments.cl").succeeds().says("passed");
}

#[test]
#[ignore = "needs installed-sdk"]
fn precompiled_kernels_get_converted_arguments_too() {
    let work = Work::with(&["stdcl"]);
    let link = "cc arguments.c arguments.o $INC $LIB -lstdcl";
    for work in with_offsets(&work.env("COPRTHR_CLMESG_LEVEL", "2")) {
        work.run(&format!("clcc arguments.cl >log; {link}; ./a.out")).passes();
        work.run(&format!("clcc -b arguments.cl >log; {link}; NO_SOURCE=1 ./a.out")).passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn an_event_stays_valid_until_its_owner_waits() {
    let work = Work::with(&["stdcl"]);
    let line =
        "clcc -k kernels.cl >log; cc events.c kernels.o $INC $LIB -locl -lstdcl -pthread; ./a.out";
    work.on(Platform::Ours).run(line).succeeds().says("passed");
}

#[test]
#[ignore = "needs installed-sdk"]
fn threads() {
    passes_everywhere(&build("threads"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn images() {
    passes_everywhere(&build("images"));
}

#[test]
#[ignore = "needs installed-sdk"]
fn mistakes_are_reported_and_survived() {
    let work = build("errors");
    work.write("empty.cl", "");
    work.write("broken.cl", "__kernel void k()\n{\n    undeclared;\n}\n");
    for work in work.on_each_platform() {
        work.run("./cxx").succeeds();
        (work.run("./c").succeeds().says("passed"))
            .complains("] clmesg ERROR: ")
            .complains("broken.cl:3:5")
            .complains("\nbuild: OpenCL: CL_BUILD_PROGRAM_FAILURE\nbuild: CL: CL_ERROR\n")
            .complains("no kernel is named 'ad'; there are: add, copy")
            .complains("argument 0 of kernel 'add'")
            .complains("the source has 64 bytes and the destination only 32");
        work.run("COPRTHR_CLMESG_LEVEL=2 ./c").succeeds().never_mentions("clmesg");
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_header_suits_every_standard() {
    let work = Work::with(&["stdcl"]);
    let line = "for cc in gcc clang-19; do for std in c89 c99 c11 c++98 c++11 c++20; do
        flags=\"-x ${std%%[0-9]*} -std=$std -Wall -Wextra -Werror $INC\"
        $cc $flags -fsyntax-only launch.c; $cc $flags constants.c $LIB -lstdcl; ./a.out >/dev/null; done; done";
    work.env("STDDEV", "0").env("OCL_ICD_VENDORS", "home").run(line).prints("");
    work.write(
        "hidden.c",
        "#define DISABLE_CLGL\n#include <stdcl.h>\nint clglmalloc, clglmsync, CL_EVENT_RELEASE;\n",
    );
    work.run("cc -c hidden.c $INC").prints("");
}

#[test]
#[ignore = "needs installed-sdk"]
fn every_old_link_line_works() {
    let work = Work::with(&["stdcl"]);
    // libelf is the system's business; an empty one stands in for it.
    work.run("ar rc libelf.a; cc -c memory.c $INC").prints("");
    for libraries in [
        "-locl -lstdcl",
        "-lstdcl -locl",
        "-lstdcl",
        "-lOpenCL -lstdcl",
        "-L. -lm -lelf -lclelf -lstdcl -locl",
        "$(pkg-config --libs stdcl)",
    ] {
        work.on(Platform::Pocl)
            .run(&format!("cc -Wl,--as-needed memory.o $LIB {libraries}; ./a.out"))
            .passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn libraries_export_only_their_interfaces() {
    let work = Work::with(&[]);
    for (library, pattern) in [
        ("stdcl", "cl[a-z]|ocl[ep]|std|init_stdcl|__stdcl_"),
        ("ocl", "cl[A-Z]|OPENCL_|ocl_hook_(add|remove)@|COPRTHR_2"),
        ("clelf", "clelf_"),
        ("coprthr_opencl", "cl[A-Z]"),
        ("coprthr", "coprthr_|__jit_debug_|clIcdGetPlatformIDsKHR|clGetExtensionFunctionAddress$"),
    ] {
        let file = format!(".sdk/lib/lib{library}.so");
        work.run(&format!("nm -D --defined-only -j {file} | grep -Ev '^({pattern})' || true"))
            .prints("");
        work.run(&format!("readelf -d {file}")).says(&format!("soname: [lib{library}.so.2]"));
    }
    // A private copy of the loader would give it other platforms than the program's.
    work.run("nm -D --undefined-only .sdk/lib/libstdcl.so").says("clGetPlatformIDs");
}

#[test]
#[ignore = "needs installed-sdk"]
fn variables_choose_the_default_contexts() {
    let work = build("describe");
    let work = work.env("POCL_DEVICES", "pthread pthread pthread");
    for (variables, expected) in [
        ("", "stddev coprthr 1\nstdcpu coprthr 1\n"),
        ("STDDEV=0 STDCPU=1", "stdcpu coprthr 1\n"),
        ("STDCPU=0 STDDEV_PLATFORM_NAME=nvidia,PORTABLE,coprthr", "stddev Portable 3\n"),
        ("STDDEV=0 STDCPU_PLATFORM_NAME=other", "stdcpu Portable 3\n"),
        ("STDDEV=0 STDCPU_PLATFORM_NAME=pocl STDCPU_MAX_NDEV=2", "stdcpu Portable 2\n"),
    ] {
        work.run(&format!("{variables} ./c")).prints(expected);
    }
    work.run("STDCPU_MAX_NDEV=two ./c").succeeds().complains("STDCPU_MAX_NDEV=two is ignored");
    work.run("OCL_ICD_VENDORS=home ./c").prints("");

    let gpu = work
        .with_vendor("NVIDIA CUDA", "gpu")
        .env("STDDEV_PLATFORM_NAME", "nvidia")
        .env("STDNPU_PLATFORM_NAME", "nvidia");
    gpu.run("./c")
        .prints("stddev NVIDIA C 3\nstdcpu coprthr 1\nstdgpu NVIDIA C 3\nstdnpu NVIDIA C 3\n");
    gpu.run("STDDEV=0 STDCPU=0 STDGPU=0 STDNPU_MAX_NDEV=1 ./c").prints("stdnpu NVIDIA C 1\n");
    gpu.run("STDDEV=0 STDCPU=0 STDGPU_MAX_NDEV=2 STDNPU_PLATFORM_NAME=amd ./c")
        .prints("stdgpu NVIDIA C 2\n");
    let accelerator = work.with_vendor("Intel(R) OpenCL", "acc");
    accelerator
        .run("STDDEV=0 STDCPU=0 ./c; STDDEV=0 STDCPU=0 STDACC=0 ./c")
        .prints("stdacc Intel(R) 3\n");
}

#[test]
#[ignore = "needs installed-sdk"]
fn kernels_see_their_vendor_and_kind_of_context() {
    let work = Work::with(&[]);
    work.write(
        "main.c",
        "#include <stdcl.h>\nint main(void) { return !clopen(stdgpu, \"k.cl\", 0); }\n",
    );
    work.run("cc main.c $INC $LIB -lstdcl").prints("");
    for (platform, name) in
        [("AMD APP", "__AMD__"), ("NVIDIA CUDA", "__NVIDIA__"), ("Intel(R) OpenCL", "__INTEL__")]
    {
        work.write(
            "k.cl",
            format!("__kernel void k(__global int* x) {{ *x = {name} + __GPU__; }}"),
        );
        work.with_vendor(platform, "gpu")
            .run("./a.out; clcc -mplatform-exclude=coprthr k.cl")
            .succeeds();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_context_spans_devices_and_platforms() {
    let work = build("devices");
    let work = work.env("POCL_DEVICES", "pthread pthread");
    work.run("./c pocl").prints("1 platforms, sum 20\n");
    work.run("./c coprthr,pocl").prints("2 platforms, sum 30\n");
}

/// Two devices, and a lock key that no other run of the tests has.
fn with_lock(work: &Work, salt: u32) -> Work {
    let key = std::process::id() * 2 + salt;
    work.on(Platform::Pocl)
        .env("POCL_DEVICES", "pthread pthread")
        .env("STDDEV", "0")
        .env("STDCPU_LOCK", key.to_string())
}

#[test]
#[ignore = "needs installed-sdk"]
fn a_killed_process_gives_its_device_back() {
    let work = build("describe");
    let line = "mkfifo stay; exec 3<>stay
        hold() { ./c stay <&3 >$1 & until test -s $1; do kill -0 $!; sleep 0.1; done; }
        trap 'kill $first $second 2>/dev/null || true' EXIT
        hold one; first=$!; hold two; second=$!; cat one two
        echo third: $(./c)
        kill -9 $first; wait $first 2>/dev/null || true
        echo after: $(STDCPU_MAX_NDEV=2 ./c)
        rm /dev/shm/stdcl_ctx_lock2.$STDCPU_LOCK";
    with_lock(&work, 0)
        .run(line)
        .prints("stdcpu Portable 1\nstdcpu Portable 1\nthird:\nafter: stdcpu Portable 1\n");
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn three_mpi_ranks_share_two_devices() {
    let work = Work::with(&["stdcl"]);
    let work = with_lock(&work, 1);
    let loopback = "--mca btl self,vader --mca oob_tcp_if_include lo";
    let mpirun = format!("mpirun --allow-run-as-root --oversubscribe {loopback} -n 3 ./a.out");
    work.run(&format!("mpicc ranks.c $INC $LIB -lstdcl; {mpirun}")).succeeds().says("1 2 0\n");
    work.run(&format!("{mpirun} kill")).exits(137);
    work.run(&format!("{mpirun}; rm /dev/shm/stdcl_ctx_lock2.$STDCPU_LOCK"))
        .succeeds()
        .says("1 2 0\n");
}

#[test]
#[ignore = "needs installed-sdk"]
fn gl_objects_are_copied_where_they_cannot_be_shared() {
    let work = Work::with(&["stdcl"]);
    let work = work.env("LIBGL_ALWAYS_SOFTWARE", "1").env("EGL_LOG_LEVEL", "fatal");
    work.run("cc -Wall -Werror gl.c $INC $LIB -lstdcl -lEGL -lGL").prints("");
    work.on(Platform::Pocl).run("./a.out images").passes();
    work.on(Platform::Ours).run("./a.out images").passes();
    work.on(Platform::Ours).run("./a.out mistakes").succeeds().complains("is not a GL buffer");
}

#[test]
#[ignore = "needs installed-sdk"]
fn gl_buffers_are_shared_where_the_platform_can() {
    let work = Work::with(&["stdcl", "disguise.c"]);
    let work = work.env("LIBGL_ALWAYS_SOFTWARE", "1").env("EGL_LOG_LEVEL", "fatal");
    let line =
        "cc -shared -fPIC gl_sharing.c -lGL -o sharing.so; cc gl.c $INC $LIB -lstdcl -lEGL -lGL
        OCL_ICD_VENDORS=./sharing.so DISGUISE_NAME=Sharing DISGUISE_TYPE=gpu ./a.out";
    work.run(line).prints("context\nacquire 1\nrelease 1\npassed\n");
}

#[test]
#[ignore = "needs installed-sdk"]
fn fortran() {
    let work = Work::with(&["fortran", "stdcl/kernels.cl"]);
    work.run(
        "clcc -s kernels.cl; gfortran -Wall -Werror all.f90 $INC $LIB -locl -lstdcl kernels.o",
    )
    .prints("");
    for work in work.on_each_platform() {
        work.run("./a.out").passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_installed_examples_build_and_check_themselves() {
    let work = Work::with(&[]);
    work.run("cp -R .sdk/share/coprthr/examples/. .; make CXXFLAGS=-Wall")
        .succeeds()
        .never_mentions("Skipping")
        .never_mentions("warning");
    for work in work.on_each_platform() {
        let outcome = work.run("rm -f c/wave.png; make -s check");
        assert_eq!(
            (outcome.succeeds().stdout.matches(" right.\n").count(), &*outcome.stderr),
            (8, "")
        );
        assert!(
            work.read("c/wave.png")
                .starts_with(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x02\0\0\0\x01\x80")
        );
    }
}
