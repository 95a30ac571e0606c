//! The C++ containers and CLETE.

use coprthr_tests::{Platform, Work};

const FLAGS: &str = "-Wall -Wextra -Werror $INC $LIB -locl -lstdcl";
const FULLAUTO: &str = "-D__CLVECTOR_FULLAUTO -D__CLMULTI_ARRAY_FULLAUTO";
const SEMIAUTO: &str = "-D__CLVECTOR_SEMIAUTO -D__CLMULTI_ARRAY_SEMIAUTO";

/// Runs a program that must pass, and gives the number of kernels that it generated.
fn kernels_of(work: &Work, program: &str) -> usize {
    work.run(&format!("rm -f coprthr.autokern.log.*; COPRTHR_LOG_AUTOKERN= {program}")).passes();
    work.run("cat coprthr.autokern.log.*").stdout.matches("__kernel").count()
}

#[test]
#[ignore = "needs installed-sdk"]
fn containers() {
    let work = Work::with(&["cxx", "stdcl/kernels.cl"]);
    work.run(&format!("g++ -std=c++98 containers.cpp {FLAGS}")).prints("");
    for work in work.on_each_platform() {
        work.run("./a.out").passes();
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn expressions_on_the_host() {
    let work = Work::with(&["cxx"]);
    work.run(&format!("clang++-19 -std=c++98 expressions.cpp {FLAGS}")).prints("");
    assert_eq!(kernels_of(&work, "./a.out"), 0);
    work.run("./a.out mismatch")
        .complains("std::length_error")
        .complains("an operand has 301 elements and the target has 300");
}

fn expressions_on_devices(compiler: &str, mode: &str, platforms: &[Platform]) {
    let work = Work::with(&["cxx"]);
    work.run(&format!("{compiler} {mode} expressions.cpp {FLAGS}")).prints("");
    for &platform in platforms {
        assert!(kernels_of(&work.on(platform), "./a.out") >= 25);
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn expressions_in_fullauto() {
    expressions_on_devices("g++ -std=c++20", FULLAUTO, &coprthr_tests::PLATFORMS);
}

#[test]
#[ignore = "needs installed-sdk"]
fn expressions_in_semiauto() {
    expressions_on_devices("clang++-19 -std=c++17", SEMIAUTO, &coprthr_tests::PLATFORMS);
}

#[test]
#[ignore = "needs installed-sdk"]
fn modes_keep_the_programs_state_and_mix_between_files() {
    let work = Work::with(&["cxx"]);
    work.run("g++ -c -DOTHER_FILE modes.cpp $INC -o other.o").prints("");
    for mode in [FULLAUTO, SEMIAUTO] {
        work.run(&format!("g++ {mode} modes.cpp other.o {FLAGS}")).prints("");
        for work in work.on_each_platform() {
            assert_eq!(kernels_of(&work, "./a.out"), 1);
        }
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn copies_take_the_newest_elements_and_failures_throw() {
    let work = Work::with(&["cxx", "stdcl/kernels.cl"]);
    for compiler in ["g++ -std=c++98", "clang++-19 -std=c++20"] {
        work.run(&format!("{compiler} copies.cpp {FLAGS}")).prints("");
        for work in work.on_each_platform() {
            work.run("./a.out").passes();
        }
    }
}

#[test]
#[ignore = "needs installed-sdk"]
fn selectors_choose_a_context_and_fall_back() {
    let work = Work::with(&["cxx"]);
    let build = |selector: &str| {
        work.run(&format!("g++ {selector} selector.cpp {FLAGS}")).prints("").status
    };
    let [gpu, accelerator] =
        ["gpu", "acc"].map(|kind| work.with_vendor("NVIDIA CUDA", kind).env("STDCPU", "0"));
    let kernels = || [&gpu, &accelerator].map(|work| kernels_of(work, "./a.out"));
    build("");
    assert_eq!((kernels(), kernels_of(&work, "./a.out")), ([1, 0], 1));
    build("-D__CLVECTOR_FULLAUTO_STDACC -D__CLVECTOR_FULLAUTO_STDGPU");
    assert_eq!(kernels(), [0, 1]);
    build("-D__CLVECTOR_FULLAUTO_STDCPU");
    assert_eq!(kernels(), [0, 0]);
    work.on(Platform::Ours)
        .run("COPRTHR_CLCC1=/missing ./a.out")
        .succeeds()
        .says("passed")
        .complains("did not build");
}

#[test]
#[ignore = "needs installed-sdk"]
fn the_containers_work_in_an_sdk_without_clete() {
    let work = Work::with(&["cxx", "stdcl/kernels.cl"]);
    work.run(
        "mkdir bare; cp .sdk/include/*.h bare; g++ containers.cpp -Ibare $LIB -lstdcl; ./a.out",
    )
    .passes();
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn every_standard_with_both_compilers() {
    let work = Work::with(&["cxx"]);
    let line = format!(
        "for cxx in g++ clang++-19; do for std in 98 11 14 17 20; do
        $cxx -std=c++$std -fsyntax-only -Wall -Wextra -Werror $INC {FULLAUTO} expressions.cpp containers.cpp
        $cxx -std=c++$std -fsyntax-only -Wall -Wextra -Werror $INC copies.cpp; done; done"
    );
    work.run(&line).prints("");
}
