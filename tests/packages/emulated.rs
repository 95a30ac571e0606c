//! The tar files for other CPUs: Arm under qemu-user, and i686 natively.

use crate::server::Server;
use crate::support::{
    EXAMPLES, Succeed, Tier, assert_says, children, examples_in, kept, user_command, workspace,
    write_script,
};
use std::path::{Path, PathBuf};
use std::process::Command;

struct Board {
    profile: &'static str,
    gnu_triple: &'static str,
    clcc_target: &'static str,
    /// Starts a program of that CPU, given a root with its C library.
    launcher: fn(&Path) -> Command,
}

const PARALLELLA: Board = Board {
    profile: "parallella",
    gnu_triple: "arm-linux-gnueabihf",
    clcc_target: "arm32",
    launcher: |root| qemu("qemu-arm", "cortex-a9", root),
};

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn parallella_runs_the_examples_precompiled_and_from_source() {
    let tier = Tier::enter("parallella");
    let tree = run_precompiled(&tier, &PARALLELLA);

    // With no compiler of its own, it has a server build the source.
    let server = Server::start(&tier);
    let mut client = (PARALLELLA.launcher)(&Path::new("/usr").join(PARALLELLA.gnu_triple));
    client.arg(link(&tier, &PARALLELLA, &tree, &[examples_in(&tree).join("matvec.c")]));
    client.current_dir(examples_in(&tree)).env("HOME", &server.folder);
    assert_says(&client.text(), &["1024 of 1024"]);

    // The kernel does not start Arm programs by itself, so scripts put qemu in front of them.
    let root = armhf_root_with_llvm();
    let [clcc1, clang] = ["clcc1", "clang"].map(|name| tier.scratch.join(name));
    write_script(
        &clcc1,
        r#"exec qemu-arm -cpu cortex-a9 -L "$ARM_ROOT" "$ARM_TREE/bin/clcc1" "$@""#,
    );
    write_script(
        &clang,
        r#"exec qemu-arm -cpu cortex-a9 -L "$ARM_ROOT" "$ARM_ROOT/usr/lib/llvm-19/bin/clang" "$@""#,
    );
    let program = link(&tier, &PARALLELLA, &tree, &[examples_in(&tree).join("matvec.c")]);
    let mut run = (PARALLELLA.launcher)(&root);
    run.arg(program).current_dir(examples_in(&tree)).env("ARM_ROOT", &root).env("ARM_TREE", &tree);
    run.env("COPRTHR_CLCC1", clcc1).env("COPRTHR_CLANG", clang).env("COPRTHR_CACHE_MB", "0");
    assert_says(&run.text(), &["platform coprthr", "1024 of 1024"]);
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn parallella_runs_epiphany_code_on_the_simulator() {
    let tier = Tier::enter("parallella-epiphany");
    let tree = tier.unpacked(PARALLELLA.profile);
    let reduce = workspace().join("tests/programs/epiphany/reduce");
    let [matvec, nbody] = EXAMPLES.map(|example| examples_in(&tree).join(example));
    for (stem, result) in [(matvec, "1024 of 1024"), (nbody, "256 of 256"), (reduce, "100 of 100")]
    {
        let [source, object] = ["main.c", "kernels.o"].map(|name| tier.scratch.join(name));
        let kernels = stem.with_extension("cl");
        let text = std::fs::read_to_string(stem.with_extension("c")).unwrap();
        // A simulator inside an emulator is slow, so there are fewer bodies.
        let text = (text.replace("stdgpu ? stdgpu : stddev", "stdacc"))
            .replace(&format!("{:?}", kernels.file_name().unwrap()), "NULL")
            .replace("BODIES = 1024", "BODIES = 256");
        std::fs::write(&source, text).unwrap();
        let mut clcc = user_command(tier.sdk.join("bin/clcc"));
        clcc.args(["--coprthr-cc", "-mtarget=e32", "-mhost=arm32", "-b", "-o"]);
        clcc.arg(&object).arg(kernels).text();

        let mut run = (PARALLELLA.launcher)(&Path::new("/usr").join(PARALLELLA.gnu_triple));
        run.arg(link(&tier, &PARALLELLA, &tree, &[source, object])).current_dir(&tier.scratch);
        let without_board = run.env("EPIPHANY_HOME", &tier.scratch).output().unwrap();
        assert_says(&String::from_utf8_lossy(&without_board.stderr), &["there is no eSDK in"]);
        assert_says(&run.env("COPRTHR_EPIPHANY", "simulator").text(), &[result]);
    }
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn aarch64_runs_the_examples_precompiled() {
    let tier = Tier::enter("aarch64");
    let launcher = |root: &Path| qemu("qemu-aarch64", "cortex-a53", root);
    run_precompiled(
        &tier,
        &Board {
            profile: "linux-aarch64",
            gnu_triple: "aarch64-linux-gnu",
            clcc_target: "aarch64",
            launcher,
        },
    );
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn i686_runs_the_examples_natively() {
    let tier = Tier::enter("i686");
    let launcher = |root: &Path| {
        let mut loader = user_command(root.join("lib/ld-linux.so.2"));
        loader.arg("--library-path").arg(root.join("lib"));
        loader
    };
    run_precompiled(
        &tier,
        &Board {
            profile: "linux-i686",
            gnu_triple: "i686-linux-gnu",
            clcc_target: "i386",
            launcher,
        },
    );
}

/// Returns the unpacked tree.
fn run_precompiled(tier: &Tier, board: &Board) -> PathBuf {
    let tree = tier.unpacked(board.profile);
    let needs = std::fs::read_to_string(tree.join("share/doc/coprthr/REQUIREMENTS")).unwrap();
    for version in needs.split("glibc 2.").skip(1) {
        let minor: u32 =
            version.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
        assert!(minor <= 17, "{needs}");
    }
    for example in EXAMPLES {
        let (inputs, report) = tier.precompiled(example, board.clcc_target);
        assert_says(&report, &[if board.clcc_target == "i386" { "sse2" } else { "neon" }]);
        assert!(!report.contains("scalar"), "{report}");
        let mut run = (board.launcher)(&Path::new("/usr").join(board.gnu_triple));
        let output = run.arg(link(tier, board, &tree, &inputs)).current_dir(&tier.scratch).text();
        assert!(example != "matvec" || output.contains("platform coprthr"), "{output}");
    }
    tree
}

fn link(tier: &Tier, board: &Board, tree: &Path, inputs: &[PathBuf]) -> PathBuf {
    let program = tier.scratch.join("example");
    let mut cc = Command::new(format!("{}-gcc", board.gnu_triple));
    cc.arg("-O2").args(inputs).arg("-I").arg(tree.join("include")).arg("-L").arg(tree.join("lib"));
    cc.args(["-lstdcl", "-lm", "-Xlinker", "-rpath", "-Xlinker"])
        .arg(tree.join("lib"))
        .arg("-o")
        .arg(&program)
        .text();
    program
}

fn qemu(program: &str, cpu: &str, root: &Path) -> Command {
    let mut qemu = user_command(program);
    qemu.args(["-cpu", cpu, "-L"]).arg(root);
    qemu
}

/// Debian's armhf clang and libLLVM with all that they need, unpacked.
fn armhf_root_with_llvm() -> PathBuf {
    let (state, root) = (kept("armhf-apt"), kept("armhf"));
    if root.exists() {
        return root;
    }
    for folder in ["lists/partial", "cache/archives/partial", "root"] {
        std::fs::create_dir_all(state.join(folder)).unwrap();
    }
    std::fs::write(state.join("status"), "").unwrap();
    let apt = || {
        let mut apt = Command::new("apt-get");
        for (name, path) in
            [("State::Lists", "lists"), ("State::status", "status"), ("Cache", "cache")]
        {
            apt.arg("-o").arg(format!("Dir::{name}={}", state.join(path).display()));
        }
        apt.args([
            "-o",
            "APT::Architecture=armhf",
            "-o",
            "APT::Architectures=armhf",
            "-o",
            "Debug::NoLocking=1",
        ]);
        apt
    };
    // A source that has no armhf fails the update; the next command tells whether that matters.
    let _ = apt().arg("update").output();
    apt()
        .args([
            "install",
            "-y",
            "--download-only",
            "--no-install-recommends",
            "clang-19",
            "libllvm19",
        ])
        .text();
    for package in children(&state.join("cache/archives"))
        .iter()
        .filter(|file| file.extension() == Some("deb".as_ref()))
    {
        Command::new("dpkg-deb").arg("-x").arg(package).arg(state.join("root")).text();
    }
    std::fs::rename(state.join("root"), &root).unwrap();
    std::fs::remove_dir_all(state).unwrap();
    root
}
