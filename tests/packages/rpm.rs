use crate::support::{Succeed, Tier, VERSION, assert_says, examples_in, listing, user_command};
use std::process::Command;

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn the_rpms_install_verify_run_upgrade_and_erase() {
    let tier = Tier::enter("rpm");
    let root = tier.scratch.join("root");
    let rpm = |words: &[&str]| {
        let mut rpm = Command::new("rpm");
        rpm.arg("--root").arg(&root).args(["--dbpath", "/db"]).args(words);
        rpm
    };
    // The scratch root has no C library, and so no ldconfig.
    let upgrade = ["--upgrade", "--nodeps", "--noscripts"];
    rpm(&upgrade).args(tier.dist("default", "rpm", &["--candidate", "1"])).text();
    std::fs::write(root.join("etc/ocl.conf"), "defaults = \"yes\"; # mine\n").unwrap();
    rpm(&upgrade).args(tier.dist("default", "rpm", &[])).text();
    assert_says(&std::fs::read_to_string(root.join("etc/ocl.conf")).unwrap(), &["# mine"]);
    assert_eq!(rpm(&["--query", "coprthr"]).text(), format!("coprthr-{VERSION}-1.x86_64\n"));
    assert_eq!(rpm(&["--verify", "--all", "--nodeps", "--noconfig"]).text(), "");

    // What the packages do not provide to each other is the system's.
    let provided = rpm(&["--query", "--all", "--provides"]).text();
    let required = rpm(&["--query", "--all", "--requires"]).text();
    assert_says(
        &required,
        &[
            "libocl.so.2()(64bit)",
            "libc.so.6(GLIBC_2.2.5)(64bit)",
            "(/usr/bin/clang-19 or /usr/bin/clang-20 or",
        ],
    );
    for need in
        required.lines().filter(|need| need.starts_with("libocl") || need.starts_with("coprthr"))
    {
        assert!(provided.lines().any(|line| line == need), "{need} is not in\n{provided}");
    }

    let (usr, program) = (root.join("usr"), tier.scratch.join("matvec"));
    let mut cc = Command::new("cc");
    cc.current_dir(examples_in(&usr)).args(["matvec.c", "-o"]).arg(&program);
    cc.arg("-I").arg(usr.join("include")).arg("-L").arg(usr.join("lib64")).arg("-lstdcl").text();
    let mut example = user_command(&program);
    example.current_dir(examples_in(&usr)).env("LD_LIBRARY_PATH", usr.join("lib64"));
    assert_says(
        &example.env("OCL_ICD_VENDORS", root.join("etc/OpenCL/vendors")).text(),
        &["platform coprthr", "1024 of 1024"],
    );

    let names = rpm(&["--query", "--all"]).text();
    rpm(&["--erase", "--nodeps", "--noscripts"]).args(names.lines()).text();
    let left = listing(&usr);
    assert!(!left.contains("coprthr") && !left.contains("stdcl"), "{left}");
}
