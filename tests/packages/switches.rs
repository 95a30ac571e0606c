//! Two SDKs that between them have every switch turned that changes how programs run. The default
//! SDK is the control.

use crate::support::{Succeed, Tier, assert_says, user_command, workspace};
use std::path::{Path, PathBuf};

const SHARED: &str = "$(pkg-config --cflags --libs stdcl)";

fn install(tier: &Tier, plan: &str, switches: &str) -> PathBuf {
    let prefix = tier.scratch.join("sdk");
    let mut configure = tier.xtask(plan);
    configure.args(["configure", "--enable-user-install", "--disable-libclrpc", "--prefix"]);
    configure.arg(&prefix).args(switches.split_whitespace()).text();
    tier.xtask(plan).arg("install").text();
    prefix
}

/// Runs a script in the scratch folder, as a user of that SDK who has no other driver.
/// `$PROGRAMS` is `tests/programs`.
fn run(tier: &Tier, prefix: &Path, script: &str) -> [String; 2] {
    let mut shell = user_command("bash");
    shell.current_dir(&tier.scratch).env("HOME", &tier.scratch).env("COPRTHR_CACHE_MB", "0");
    shell.env("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors"));
    shell.env("PROGRAMS", workspace().join("tests/programs")).env("PREFIX", prefix);
    shell.args(["-ec", &format!(". \"$PREFIX/share/coprthr/env.sh\"; {script}")]).streams()
}

/// What `switches.c` prints and what the SDK says, followed by the libraries that it was linked to.
fn observe(tier: &Tier, prefix: &Path, link: &str) -> [String; 2] {
    let build = format!(r#"eval "cc -I\"\$PROGRAMS\" \"\$PROGRAMS/switches.c\" {link}""#);
    run(tier, prefix, &format!("{build}; ./a.out; readelf --dynamic a.out"))
}

fn code(facts: &str) -> &str {
    facts.lines().find(|line| line.starts_with("code ")).unwrap()
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn an_sdk_with_parts_left_out_works_through_the_system_s_loader() {
    let tier = Tier::enter("less");
    let [facts, said] = observe(&tier, &tier.sdk, SHARED);
    let has_cores = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    let cores = if has_cores { "cores several" } else { "cores one" };
    assert_says(&facts, &[cores, "profiling off", "vectors on", "libocl.so"]);
    assert_says(&said, &["absent.cl"]);

    let switches = "--disable-libocl --disable-clete --disable-wfv --disable-libcoprthr-ncpu \
        --enable-profiling --enable-silent";
    let prefix = install(&tier, "less", switches);
    let [facts, _] = observe(&tier, &prefix, SHARED);
    assert_says(&facts, &["cores one", "profiling on", "vectors off", "libOpenCL.so.1"]);
    let [libraries, said] = run(&tier, &prefix, "COPRTHR_CLMESG_LEVEL=7 ./a.out; ldd a.out");
    assert!(said.is_empty() && !libraries.contains("libocl"), "{said}{libraries}");

    let [examples, _] =
        run(&tier, &prefix, "cp -R sdk/share/coprthr/examples .; make -C examples check");
    assert_says(&examples, &["== c/wave", "== coprthr/stream", "Skipping cxx/options"]);
    let containers = format!(
        r#"cp "$PROGRAMS"/{{check.h,cxx/containers.cpp,stdcl/kernels.cl}} .
        c++ -Wall -Werror containers.cpp {SHARED}; ./a.out"#
    );
    assert_says(&run(&tier, &prefix, &containers)[0], &["passed"]);
    let cmake = r#"cp -R "$PROGRAMS"/{tools,check.h} .; cp check.h tools; cmake -S tools -B built
        cmake --build built; built/bound"#;
    assert_says(&run(&tier, &prefix, cmake)[0], &["passed"]);
    assert_says(
        &run(&tier, &prefix, "cldoctor")[0],
        &["libocl: this installation has none", "a kernel ran"],
    );
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn an_sdk_for_diagnosis_has_static_and_debug_libraries_and_says_everything() {
    let tier = Tier::enter("more");
    let [usual, said] = observe(&tier, &tier.sdk, SHARED);
    assert!(!said.contains("clmesg info"), "{said}");
    assert_eq!(code(&usual), code(&observe(&tier, &tier.sdk, SHARED)[0]));

    let switches =
        "--enable-static --enable-debug-libs --enable-debug --enable-wfv-split --disable-clgl";
    let prefix = install(&tier, "more", switches);
    let [facts, said] = observe(&tier, &prefix, SHARED);
    assert_says(&said, &["clmesg info"]);
    assert_ne!(code(&facts), code(&usual), "the accesses were not split");

    let archive =
        "$(pkg-config --cflags --libs --static stdcl | sed 's/-lstdcl -locl/-l:libstdcl.a/')";
    let [facts, _] = observe(&tier, &prefix, archive);
    assert!(!facts.contains("libstdcl") && !facts.contains("libocl"), "{facts}");
    let debug = "$(pkg-config --cflags --libs stdcl | sed s/-lstdcl/-lstdcl_d/)";
    assert_says(&observe(&tier, &prefix, debug)[0], &["libstdcl_d.so.2"]);
    assert_says(&run(&tier, &prefix, "readelf -S sdk/lib/libstdcl_d.so")[0], &[".debug_info"]);

    let [names, _] = run(&tier, &prefix, "nm -D sdk/lib/libstdcl.so; cc -E sdk/include/stdcl.h");
    assert!(names.contains("clmalloc") && !names.contains("clglmalloc"));
}
