//! The debs, in a Debian root that has never seen the sources.

use crate::root::Root;
use crate::server::Server;
use crate::support::{Succeed, Tier, VERSION, assert_says};
use coprthr_tests::manual::{self, Kind, Step};
use std::process::Command;

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn lintian_finds_no_error() {
    let tier = Tier::enter("lintian");
    for profile in ["default", "parallella"] {
        Command::new("lintian")
            .args(["--fail-on", "error"])
            .args(tier.dist(profile, "deb", &[]))
            .text();
    }
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, root"]
fn the_debs_install_run_upgrade_and_purge() {
    let tier = Tier::enter("debian");
    let root = Root::copy_of_bare(&tier.scratch.join("root"));
    // clpeak asks for any driver, and apt would bring another vendor's.
    root.run("cd /tmp; apt-get update; apt-get download clpeak; dpkg-deb -x clpeak*.deb /usr/local/clpeak");
    root.add("old", &tier.dist("default", "deb", &["--candidate", "1"]));
    root.add("new", &tier.dist("default", "deb", &[]));
    let listing = "find / -xdev \\( -path /var -o -path /tmp \\) -prune -o -print | sort";
    // Installing and removing the system's packages leaves traces that are not ours.
    root.run("apt-get install -y /tmp/old/*.deb; apt-get purge -y '*coprthr*'");
    root.run(
        "echo libother.so >/tmp/other.icd; install -Dm644 -t /etc/OpenCL/vendors /tmp/other.icd",
    );
    let before = root.run(listing);
    assert!(
        !before.contains("coprthr") && !before.contains("ocl.conf") && !before.contains("stdcl")
    );

    root.run("apt-get install -y /tmp/old/*.deb; echo '# mine' >>/etc/ocl.conf");
    assert_says(
        &root.run("apt-get install -y /tmp/new/*.deb"),
        &[&format!("over ({VERSION}~rc.1-1)")],
    );
    assert_eq!(root.run("tail -n 1 /etc/ocl.conf"), "# mine\n");
    assert_eq!(root.run("dpkg --verify libcoprthr-dev coprthr-compiler coprthr-tools"), "");
    assert_says(&root.run("dpkg -S /usr/lib/*/libOpenCL.so.1"), &["ocl-icd-libopencl1"]);

    assert_says(&root.run("clinfo"), &["coprthr", "Max compute units"]);
    let example = "cd /usr/share/coprthr/examples/c
        cc matvec.c $(pkg-config --cflags --libs stdcl) -o /tmp/matvec; /tmp/matvec";
    assert_says(&root.run(example), &["platform coprthr", "1024 of 1024"]);
    the_parts_find_each_other(&tier, &root);
    let peak = root.run("clpeak");
    assert_says(&peak, &["Platform: coprthr", "float16", "Kernel launch latency"]);
    assert!(!peak.contains("Tests skipped") && !peak.contains("Build Log"), "{peak}");

    root.run("apt-get purge -y '*coprthr*'");
    assert_eq!(root.run(listing), before);
    std::fs::remove_dir_all(&root.0).unwrap();
}

/// Debian keeps libraries in a folder of the architecture's, which no install from source has.
fn the_parts_find_each_other(tier: &Tier, root: &Root) {
    let in_examples = |line| root.run(&format!("cd /usr/share/coprthr/examples/c; {line} 2>&1"));
    // The one fault is the other vendor's file, which names no real driver.
    assert_says(
        &in_examples("! cldoctor"),
        &["x86_64-linux-gnu/libocl.so.2", "a kernel ran", "libother.so is not", "\n1 fault, no"],
    );
    assert_says(&in_examples("cltrace -2 /tmp/matvec"), &["clforka(", "1024 of 1024"]);
    assert_says(&in_examples("cltop --once"), &["GMEM"]);

    let server = Server::start(tier);
    root.add("client", &["ocl.conf", "client.pem"].map(|name| server.folder.join(name)));
    let without_a_compiler = "HOME=/tmp/client COPRTHR_CLCC1=/absent /tmp/matvec";
    assert_says(&in_examples(without_a_compiler), &["1024 of 1024"]);
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, root"]
fn the_primer_works_word_for_word() {
    let tier = Tier::enter("primer");
    let root = Root::copy_of_bare(&tier.scratch.join("root"));
    root.run("apt-get purge -y --autoremove gcc libc6-dev pkgconf clinfo ocl-icd-libopencl1");
    root.run("useradd --create-home reader");
    root.add("release", &tier.dist("default", "deb", &[]));
    for step in manual::primer() {
        match step {
            Step::Save { name, text } => {
                std::fs::write(root.0.join("home/reader").join(name), text).unwrap();
            }
            Step::Type(commands) => {
                let (user, folder) = match commands.kind {
                    Kind::AsRoot => ("root", "/tmp/release"),
                    Kind::Ordinary | Kind::Fails => ("reader", "/home/reader"),
                };
                let mut shell = root.enter();
                shell.args(["setpriv", "--init-groups", "--reuid", user, "--regid", user]);
                shell.args(["env", "-C", folder, "sh", "-ec", &commands.script]);
                let output = shell.env("HOME", folder).output().unwrap();
                let said = [output.stdout, output.stderr].concat();
                commands.check(output.status.success(), &String::from_utf8_lossy(&said));
            }
        }
    }
    std::fs::remove_dir_all(&root.0).unwrap();
}
