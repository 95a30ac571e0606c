//! Programs that use the installed SDK, which has no compiler.

use super::{mingw, source};
use crate::server::Server;
use crate::support::{EXAMPLES, Succeed, Tier, assert_says, examples_in};
use crate::wine::Wine;
use std::fs;
use std::path::Path;
use std::process::Command;

pub fn all(tier: &Tier, wine: &Wine, tree: &Path) {
    run_precompiled_examples(tier, wine, tree);
    link_as_microsoft_does(tier, wine, tree);
    set_contexts_before_main_but_not_in_a_dll(tier, wine, tree);
    use_our_opencl_dll_only_if_there_is_no_other(tier, wine, tree);
    explain_the_lack_of_llvm(tier, wine, tree);
    compile_and_run_on_a_linux_server(tier, wine, tree);
}

fn run_precompiled_examples(tier: &Tier, wine: &Wine, tree: &Path) {
    for example in EXAMPLES {
        let program = tier.scratch.join(format!("{example}.exe"));
        mingw(tree, &tier.precompiled(example, "x86_64_windows").0, &program);
        let output = wine.command(&program).current_dir(&tier.scratch).text();
        assert!(example != "matvec" || output.contains("platform coprthr"), "{output}");
    }
    assert_says(
        &wine.command("clnm").current_dir(&tier.scratch).arg("matvec.o").text(),
        &["matvec"],
    );
}

fn link_as_microsoft_does(tier: &Tier, wine: &Wine, tree: &Path) {
    for init in ["-DINIT=stdcl_init", "-DINIT=init_stdcl", "-UINIT"] {
        let mut clang = Command::new("clang-19");
        clang.current_dir(&tier.scratch).args([
            "--target=x86_64-pc-windows-msvc",
            "-c",
            init,
            "-I",
        ]);
        clang.arg(tree.join("include")).arg(source("bare.c")).args(["-o", "bare.obj"]).text();
        for loader in ["ocl.lib", "OpenCL.lib"] {
            let mut link = Command::new("lld-link-19");
            link.current_dir(&tier.scratch).args([
                "bare.obj",
                "-entry:start",
                "-subsystem:console",
            ]);
            link.args(["stdcl.lib", loader].map(|name| tree.join("lib").join(name))).text();
            wine.command(tier.scratch.join("bare.exe")).text();
        }
    }
}

fn set_contexts_before_main_but_not_in_a_dll(tier: &Tier, wine: &Wine, tree: &Path) {
    let built = |name: &str| tier.scratch.join(name);
    let mut cxx = Command::new("x86_64-w64-mingw32-g++");
    cxx.arg(source("early.cpp")).args(["-Wall", "-Werror", "-static-libstdc++", "-static-libgcc"]);
    cxx.arg("-I").arg(tree.join("include")).arg("-L").arg(tree.join("lib"));
    cxx.args(["-lstdcl", "-locl", "-o"]).arg(built("early.exe")).text();
    wine.command(built("early.exe")).text();

    mingw(tree, &[source("late.c"), "-DSTDCL_NO_AUTO_INIT".into()], &built("late.exe"));
    mingw(tree, &[source("late.c"), "-shared".into()], &built("late.dll"));
    mingw(tree, &[source("plugin_host.c")], &built("host.exe"));
    for program in ["late.exe", "host.exe"] {
        assert_says(&wine.command(built(program)).said(), &["stdcl_init() has not been called"]);
    }
}

fn use_our_opencl_dll_only_if_there_is_no_other(tier: &Tier, wine: &Wine, tree: &Path) {
    let (program, other) = (tier.scratch.join("platforms.exe"), wine.system_dll("OpenCL.dll"));
    assert!(!other.exists() && !wine.system_dll("opencl.dll").exists());
    mingw(tree, &[source("platforms.c"), "-lOpenCL".into()], &program);
    assert_says(&wine.command(&program).text(), &["platform coprthr"]);
    mingw(tree, &[source("other_loader.c"), "-shared".into()], &other);
    assert_says(&wine.command(&program).text(), &["status -4242"]);
    fs::remove_file(other).unwrap();
}

fn explain_the_lack_of_llvm(tier: &Tier, wine: &Wine, tree: &Path) {
    let program = tier.scratch.join("from-source.exe");
    mingw(tree, &[examples_in(tree).join("matvec.c")], &program);
    let output = wine.command(&program).current_dir(examples_in(tree)).output().unwrap();
    assert!(!output.status.success());
    assert_says(
        &String::from_utf8_lossy(&output.stderr),
        &["19, 20, 21 or 22", "its own installer"],
    );
}

fn compile_and_run_on_a_linux_server(tier: &Tier, wine: &Wine, tree: &Path) {
    let (server, program) = (Server::start(tier), tier.scratch.join("remote.exe"));
    mingw(tree, &[examples_in(tree).join("matvec.c")], &program);
    // Wine's processes may be elevated, and then no variable leads to an ocl.conf.
    let (settings, folder) = (["ocl.conf", "client.pem"], tree.join("etc"));
    fs::create_dir(&folder).unwrap();
    Command::new("cp").current_dir(&server.folder).args(settings).arg(&folder).text();
    assert_says(&wine.command(&program).current_dir(examples_in(tree)).text(), &["1024 of 1024"]);
    fs::remove_dir_all(folder).unwrap();
}
