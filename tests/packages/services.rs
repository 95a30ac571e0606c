//! The debs under the managers that start programs on real machines: systemd and Slurm.

use crate::repositories::Release;
use crate::root::Root;
use crate::support::{Succeed, Tier, assert_says, workspace};
use std::process::Command;

fn run_in(root: &Root, script: &str) -> String {
    let said = Command::new(workspace().join("tests/packages").join(script)).arg(&root.0).text();
    std::fs::remove_dir_all(&root.0).unwrap();
    said
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, root, namespaces, cgroups"]
fn the_unit_serves_under_systemd_and_never_as_root() {
    let tier = Tier::enter("systemd");
    let root = Release::once(&tier).debian_root(&tier);
    root.install("systemd iproute2 libcoprthr-dev coprthr-compiler");
    root.run("cd /root; apt-get download coprthr-server");
    assert_says(&run_in(&root, "systemd/boot.sh"), &["1024 of 1024", "\nRemoval stops it."]);
}

#[test]
#[ignore = "needs installed-sdk, slow-tier, root, namespaces, cgroups, two-cores"]
fn the_mpi_example_runs_under_slurm_within_its_cores_and_memory() {
    let tier = Tier::enter("slurm");
    let root = Release::once(&tier).debian_root(&tier);
    root.install(
        "slurmctld slurmd slurm-client munge libopenmpi-dev make mount iproute2 libcoprthr-dev coprthr-compiler",
    );
    let said = run_in(&root, "slurm/start.sh");
    assert_says(&said, &["The script ran as it is."]);
    for (cores, rank) in [(1, 0), (1, 1), (2, 0), (2, 1)] {
        let value = |name: &str| -> u64 {
            let start = format!("given {cores}, rank {rank}: {name}=");
            said.lines().find_map(|line| line.strip_prefix(&start)).expect(&said).parse().unwrap()
        };
        assert_eq!(value("MAX_COMPUTE_UNITS"), cores);
        let allotted = (cores * 600) << 20;
        assert!((allotted / 2..=allotted).contains(&value("GLOBAL_MEM_SIZE")), "{said}");
    }
}
