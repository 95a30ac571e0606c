//! The compiler's processes: when they end, and what the driver says when they cannot work.

use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// A shell writes it: a descriptor of ours could leak into another test's child and make it "busy".
fn script(folder: &Path, text: &str) -> PathBuf {
    let (path, text) = (folder.join("script"), format!("#!/bin/sh\ncd \"${{0%/*}}\"\n{text}"));
    let mut shell = Command::new("sh");
    shell.args(["-c", "printf %s \"$1\" >\"$0\"; chmod +x \"$0\""]).arg(&path).arg(text);
    assert!(shell.status().unwrap().success());
    path
}

/// It does this in place of compiling. Questions about itself go to the real one.
fn clang_script(folder: &Path, text: &str) -> PathBuf {
    let real = coprthr_support::llvm::Clang::find().unwrap().program;
    let real = real.to_str().unwrap().replace('\'', r"'\''");
    script(folder, &format!("case $1 in -print-*) exec '{real}' \"$@\";; esac\n{text}"))
}

fn is_running(pid: i32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|status| !status.contains("zombie"))
}

/// A host in the middle of a build whose clang never ends. It has forked a child that has copies of
/// all its descriptors, and lives until the host's standard input is closed.
struct Stuck {
    host: Child,
    clang: i32,
    clcc1: i32,
    _folder: tempfile::TempDir,
}

impl Stuck {
    /// `None` in the host, which does not return unless the build does.
    fn start(seconds: &str) -> Option<Self> {
        let Some(mut command) = own_process() else {
            Self::be_the_host();
            return None;
        };
        let folder = tempfile::tempdir().unwrap();
        let clang =
            clang_script(folder.path(), "echo $$ $PPID >new; mv new started; exec sleep 600");
        command.env("COPRTHR_CLANG", clang).env("COPRTHR_BUILD_TIMEOUT", seconds);
        command.env("COPRTHR_CACHE_MB", "0").current_dir(&folder);
        let host = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        eventually(|| folder.path().join("forked").exists());
        let ids = fs::read_to_string(folder.path().join("forked")).unwrap();
        let ids = Vec::from_iter(ids.split_whitespace().map(|id| id.parse().unwrap()));
        Some(Self { host, clang: ids[0], clcc1: ids[1], _folder: folder })
    }

    fn be_the_host() {
        std::thread::spawn(|| unsafe {
            eventually(|| Path::new("started").exists());
            if libc::fork() == 0 {
                libc::read(0, [0u8].as_mut_ptr().cast(), 1);
                libc::_exit(0);
            }
            fs::rename("started", "forked").unwrap();
        });
        let setup = Setup::new();
        build(setup.source(INCREMENT), "");
    }

    fn ends_after(self, signal: i32) {
        unsafe { libc::kill(self.host.id() as i32, signal) };
        eventually(|| !is_running(self.clang) && !is_running(self.clcc1));
    }
}

impl Drop for Stuck {
    fn drop(&mut self) {
        let _ = (self.host.kill(), self.host.wait());
    }
}

#[test]
fn the_compiler_and_clang_end_with_the_host() {
    let Some(stuck) = Stuck::start("600") else { return };
    assert!(is_running(stuck.clang) && is_running(stuck.clcc1));
    stuck.ends_after(libc::SIGKILL);
}

#[test]
fn the_compiler_keeps_its_time_limit_while_the_host_is_stopped() {
    let Some(stuck) = Stuck::start("5") else { return };
    stuck.ends_after(libc::SIGSTOP);
}

/// Runs the calling test with this script for clang, and there gives the log of a failed build.
fn log_with_clang(text: &str) -> Option<String> {
    if let Some(mut command) = own_process() {
        let folder = tempfile::tempdir().unwrap();
        command
            .env("COPRTHR_CLANG", clang_script(folder.path(), text))
            .env("COPRTHR_CACHE_MB", "0");
        expect_success(&mut command);
        return None;
    }
    let setup = Setup::new();
    let program = setup.source(INCREMENT);
    assert_ne!(build(program, ""), CL_SUCCESS);
    Some(setup.log(program))
}

#[test]
fn a_clang_that_the_system_kills_is_explained() {
    let Some(log) = log_with_clang("kill -KILL $$") else { return };
    assert!(log.contains("ran out of memory; its limit is"), "{log}");
}

#[test]
fn clang_does_not_outlive_a_compiler_that_the_system_kills() {
    let Some(log) = log_with_clang("echo $$ >>ids; kill -KILL $PPID; exec sleep 600") else {
        return;
    };
    assert!(log.contains("ran out of memory; its limit is"), "{log}");
    let ids = Path::new(&std::env::var_os("COPRTHR_CLANG").unwrap()).with_file_name("ids");
    let ids = fs::read_to_string(ids).unwrap();
    eventually(|| !ids.lines().any(|id| is_running(id.parse().unwrap())));
}

#[test]
fn a_build_that_exceeds_its_memory_says_so_and_smaller_ones_work() {
    if let Some(mut command) = own_process() {
        expect_success(command.env("COPRTHR_CACHE_MB", "0"));
        return;
    }
    let limit = libc::rlimit { rlim_cur: 200 << 20, rlim_max: 200 << 20 };
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);
    let setup = Setup::new();
    let twice = |level| format!("#define M{} M{level} M{level}\n", level + 1);
    let in_clang = format!(
        "#define M0 1,\n{} constant int big[] = {{ M28 }}; {INCREMENT}",
        String::from_iter((0..28).map(twice))
    );
    let in_clcc1 =
        "global char big[1 << 30] = { 1 }; kernel void k(global int* p) { *p = big[*p]++; }";
    for source in [&*in_clang, in_clcc1] {
        let program = setup.source(source);
        assert_eq!(build(program, "-cl-std=CL3.0"), CL_BUILD_PROGRAM_FAILURE);
        let log = setup.log(program);
        let words = "ran out of memory; its limit is 200 MiB, which follows from `ulimit -d`";
        assert!(log.contains(words), "{log}");
    }
    crate::guest::count_once(&setup);
}

fn assert_offers(setup: &Setup, compiler: cl_bool, linker: cl_bool, profile: &str) {
    let flag = |name| info!(cl_bool, clGetDeviceInfo(setup.device, name));
    let flags = [CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_LINKER_AVAILABLE].map(flag);
    assert_eq!(flags, [compiler, linker]);
    assert_eq!(text!(clGetDeviceInfo(setup.device, CL_DEVICE_PROFILE)), profile);
}

fn assert_cannot_build(setup: &Setup, advice: &str) {
    let program = setup.source("kernel void other() {}");
    assert_eq!(build(program, ""), CL_COMPILER_NOT_AVAILABLE);
    assert!(setup.log(program).contains(advice), "{}", setup.log(program));
}

#[test]
fn without_clcc1_there_is_no_compiler_or_linker() {
    if let Some(mut command) = own_process() {
        expect_success(command.env("COPRTHR_CLCC1", "/absent/clcc1"));
        return;
    }
    let setup = Setup::new();
    assert_offers(&setup, CL_FALSE, CL_FALSE, "EMBEDDED_PROFILE");
    assert_eq!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_PROFILE)), "EMBEDDED_PROFILE");
    assert_cannot_build(&setup, "COPRTHR_CLCC1");
}

#[test]
fn without_clang_there_is_only_a_linker() {
    if let Some(mut command) = own_process() {
        expect_success(command.env("COPRTHR_CLANG", "/absent/clang"));
        return;
    }
    let setup = Setup::new();
    assert_offers(&setup, CL_FALSE, CL_TRUE, "EMBEDDED_PROFILE");
    assert_cannot_build(&setup, "clang 19");
}

#[test]
fn without_llvm_cached_and_precompiled_kernels_run_and_only_a_question_starts_the_compiler() {
    if let Some(mut command) = own_process() {
        let folder = tempfile::tempdir().unwrap();
        let text = "echo >>runs; [ -e no-llvm ] && exit 127; exec \"$REAL\"";
        command.env("REAL", std::env::var_os("COPRTHR_CLCC1").unwrap()).current_dir(&folder);
        command.env("COPRTHR_CLCC1", script(folder.path(), text));
        expect_success(command.env("COPRTHR_CACHE_DIR", folder.path().join("cache")));
        return;
    }
    let setup = Setup::new();
    assert_eq!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_PROFILE)), "FULL_PROFILE");
    let program = setup.source(INCREMENT);
    assert_eq!(build(program, ""), CL_SUCCESS);
    assert_eq!(fs::read("runs").unwrap().len(), 1);

    fs::write("no-llvm", "").unwrap();
    assert_offers(&setup, CL_FALSE, CL_FALSE, "EMBEDDED_PROFILE");
    assert_cannot_build(&setup, "LLVM 19");
    crate::guest::count_once(&setup);
    let binary = crate::programs::binary_of(program);
    assert_eq!(build(crate::programs::from_binary(&setup, &binary).unwrap(), ""), CL_SUCCESS);

    fs::remove_file("no-llvm").unwrap();
    assert_offers(&setup, CL_TRUE, CL_TRUE, "FULL_PROFILE");
}
