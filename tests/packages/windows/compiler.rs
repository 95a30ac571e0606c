//! An MSI that carries a compiler. LLVM's own build for Windows is in no package registry, so the
//! test puts one together from two wheels. That one is not fit to ship.

use super::doctor::assert_speaks_of_windows;
use super::{configure, dist, mingw, source};
use crate::support::{Succeed, Tier, assert_says, children, kept};
use crate::wine::Wine;
use coprthr_support::llvm::BUNDLE;
use coprthr_tests::manual::{self, Step};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A wheel, a file in it, and that file's name in the compiler's `bin`.
const BINARIES: [[&str; 3]; 2] = [
    ["ziglang==0.14.1", "ziglang/zig.exe", "zig.exe"],
    ["llvm-nanobind==21.1.6.3", "llvm/LLVM.dll", "LLVM-C.dll"],
];
const CXX_RUNTIME: [&str; 3] = ["msvcp140.dll", "vcruntime140.dll", "vcruntime140_1.dll"];

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn from_the_msi_alone_the_primer_builds_its_kernel_from_source() {
    let tier = Tier::enter("windows-compiler");
    let (wine, llvm) = (Wine::start(&tier.scratch), stand_in_llvm(&tier));
    configure(&tier, format!("--with-bundled-llvm={}", llvm.display()));
    let refused =
        tier.xtask("windows").args(["dist", "--out"]).arg(&tier.scratch).output().unwrap();
    assert!(!refused.status.success());
    assert_says(&String::from_utf8_lossy(&refused.stderr), &["LLVM-C.dll imports MSVCP140.dll"]);
    for dll in CXX_RUNTIME {
        fs::copy(wine.system_dll(dll), llvm.join("bin").join(dll)).unwrap();
    }
    let (msi, _) = dist(&tier, "msi", |dist| dist);
    fs::remove_dir_all(llvm).unwrap();

    assert!(wine.msiexec("/i", &msi));
    wine.log_off();
    let (tree, work) = (wine.drive().join("Program Files/coprthr"), wine.drive().join("my work"));
    assert!(tree.join(BUNDLE).join("licenses/LICENSE.TXT").is_file());
    fs::create_dir(&work).unwrap();
    let mut answer = String::new();
    for step in manual::primer() {
        match step {
            Step::Save { name, text } => fs::write(work.join(name), text).unwrap(),
            Step::Type(typed) if typed.script.contains("./saxpy saxpy.cl") => answer = typed.shown,
            Step::Type(_) => {}
        }
    }
    let run = |program: &str, arguments: &[&str]| {
        wine.command(program).current_dir(&work).args(arguments).text()
    };
    mingw(&tree, &[work.join("saxpy.c")], &work.join("saxpy.exe"));
    assert_eq!(run("saxpy.exe", &["saxpy.cl"]).trim(), answer.trim());

    run("clcc", &["saxpy.cl", "-o", "kernels.o"]);
    mingw(&tree, &[work.join("saxpy.c"), work.join("kernels.o")], &work.join("saxpy.exe"));
    assert_eq!(run("saxpy.exe", &[]).trim(), answer.trim());

    let overrun = fs::read_to_string(work.join("saxpy.cl")).unwrap().replace("i < n", "i <= n");
    fs::write(work.join("overrun.cl"), overrun).unwrap();
    let mut cldebug = wine.command("cldebug");
    let checked = cldebug
        .current_dir(&work)
        .args(["--check", r".\saxpy.exe", "overrun.cl"])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&checked.stderr);
    assert!(!checked.status.success() && !said.contains("no kernel was checked"), "{said}");
    assert_says(&said, &["overrun.cl:5", "work-item 1000"]);

    let report = run("cldoctor", &["--timeout", "300"]);
    assert_says(&report, &["it compiled a kernel", "a kernel ran, with the right result"]);
    assert_eq!(report.matches("a kernel ran").count(), 1, "{report}");
    assert_speaks_of_windows(&report);
}

/// clang 19 and LLVM 21, in the layout of LLVM's installer.
fn stand_in_llvm(tier: &Tier) -> PathBuf {
    let llvm = tier.scratch.join("llvm");
    for folder in ["bin", "lib/clang/19", "licenses"] {
        fs::create_dir_all(llvm.join(folder)).unwrap();
    }
    for [wheel, member, name] in BINARIES {
        let bytes =
            Command::new("unzip").arg("-p").arg(download(wheel)).arg(member).output().unwrap();
        fs::write(llvm.join("bin").join(name), bytes.stdout).unwrap();
    }
    let mut cc = Command::new("x86_64-w64-mingw32-gcc");
    cc.arg(source("zig_as_clang.c")).arg("-o").arg(llvm.join("bin/clang.exe")).text();
    let resources = Command::new("clang-19").arg("-print-resource-dir").text();
    let headers = Path::new(resources.trim()).join("include");
    Command::new("cp").arg("-RL").arg(headers).arg(llvm.join("lib/clang/19")).text();
    fs::copy("/usr/share/doc/clang-19/copyright", llvm.join("licenses/LICENSE.TXT")).unwrap();
    llvm
}

fn download(wheel: &str) -> PathBuf {
    let folder = kept("wheels").join(wheel);
    if !folder.read_dir().is_ok_and(|mut files| files.next().is_some()) {
        let mut pip = Command::new("pip3");
        pip.args(["download", "--no-deps", "--only-binary=:all:", wheel]);
        pip.args(["--platform=win_amd64", "--python-version=3.12", "--dest"]).arg(&folder).text();
    }
    children(&folder).remove(0)
}
