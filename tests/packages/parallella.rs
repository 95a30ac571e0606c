//! The Parallella's page, word for word, with an emulated board.

use crate::support::{Succeed, Tier, assert_says, children, kept, user_command, workspace};
use coprthr_tests::manual::{self, Step};
use std::path::PathBuf;
use std::process::Command;

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_parallella_page_ends_with_right_answers_on_an_old_glibc() {
    let tier = Tier::enter("parallella-page");
    let [pc, board] = ["pc", "board"].map(|name| tier.scratch.join(name));
    [&pc, &board].into_iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    let root = debian_11_libraries();
    assert!(root.join("lib/arm-linux-gnueabihf/libc-2.31.so").is_file());
    let stand_ins = workspace().join("tests/programs/parallella");
    let path = format!("{}:{}", stand_ins.display(), std::env::var("PATH").unwrap());

    // The page is one shell's session, so each step starts with the variables of the last.
    std::fs::write(pc.join(".variables"), "").unwrap();
    for step in manual::steps_of("docs/getting-started/parallella.md") {
        let commands = match step {
            Step::Save { name, text } => {
                std::fs::write(pc.join(name), text).unwrap();
                continue;
            }
            Step::Type(commands) => commands,
        };
        // The kit's GCC stands in for the eSDK's.
        let e_gcc = "export BOARD_E_GCC=$(echo \"$PWD\"/coprthr-kit-*/lib/coprthr/*/bin/*-elf-gcc)";
        let script = format!(". ./.variables; {e_gcc}\n{}export -p >.variables", commands.script);
        let mut shell = user_command("bash");
        shell.args(["-e", "-c", &script]).current_dir(&pc).env("PATH", &path);
        shell.env("PLAN", kept("parallella")).env("BOARD", &board).env("BOARD_ROOT", &root);
        let output = shell.output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        commands.check(output.status.success(), &said);
    }

    let debs = children(&pc.join("target/dist"));
    let runtime = debs.iter().find(|deb| deb.to_string_lossy().contains("libcoprthr2_")).unwrap();
    let needs = Command::new("dpkg-deb").arg("--field").arg(runtime).arg("Depends").text();
    assert_says(&needs, &["libc6"]);
    assert!(!["clang", "llvm", "compiler"].iter().any(|word| needs.contains(word)), "{needs}");
}

/// The armhf C library of Debian 11, which is glibc 2.31.
fn debian_11_libraries() -> PathBuf {
    let root = kept("armhf-bullseye");
    if !root.exists() {
        let new = kept("armhf-bullseye.new");
        let _ = std::fs::remove_dir_all(&new);
        let mut unpack = Command::new("mmdebstrap");
        unpack.args(["--variant=extract", "--architectures=armhf", "--include=libc6,libgcc-s1"]);
        // Its security updates are no longer published.
        unpack.arg(r#"--setup-hook=sed -i /security/d "$1"/etc/apt/sources.list"#);
        unpack.args(["--skip=check/qemu", "bullseye"]).arg(&new).text();
        std::fs::rename(new, &root).unwrap();
    }
    root
}
