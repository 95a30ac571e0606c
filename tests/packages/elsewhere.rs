//! A build with Cargo's files in other places than usual. It is quick enough for every run.

use crate::support::{Succeed, Tier, assert_says, kept, user_command};

#[test]
#[ignore = "needs installed-sdk"]
fn the_libraries_build_and_run_with_cargos_files_in_another_place_and_layout() {
    let tier = Tier::enter("elsewhere");
    let prefix = tier.scratch.join("prefix");
    let xtask = || {
        let mut xtask = tier.xtask("elsewhere");
        xtask.env("CARGO_TARGET_DIR", kept("elsewhere target"));
        xtask.env("CARGO_BUILD_BUILD_DIR", kept("elsewhere build"));
        // The layout that later versions of Cargo have unasked.
        xtask.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
        xtask.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        xtask
    };
    xtask()
        .args(["configure", "--profile", "minimal", "--enable-user-install", "--prefix"])
        .arg(&prefix)
        .text();
    xtask().arg("install").text();

    let cpu = std::env::consts::ARCH;
    let (inputs, _) = tier.precompiled("matvec", cpu);
    let script =
        r#". "$0/share/coprthr/env.sh"; cc "$@" $(pkg-config --cflags --libs stdcl) -lm; ./a.out"#;
    let mut shell = user_command("bash");
    shell.args(["-ec", script]).arg(&prefix).args(inputs).current_dir(&tier.scratch);
    assert_says(&shell.env("STDGPU", "0").text(), &["platform coprthr", "1024 of 1024"]);
}
