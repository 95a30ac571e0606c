//! A Debian root that has never seen the sources.

use crate::support::{Succeed, kept, write_script};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Root(pub PathBuf);

impl Root {
    /// Has a C compiler and `clinfo`, but nothing that the SDK depends on.
    pub fn copy_of_bare(folder: &Path) -> Self {
        assert_eq!(Command::new("id").arg("-u").text(), "0\n", "entering a Debian root takes root");
        let archive = kept("bookworm.tar");
        if !archive.exists() {
            let new = kept("bookworm-new.tar");
            let mut mmdebstrap = Command::new("mmdebstrap");
            mmdebstrap.args([
                "--variant=apt",
                "--include=gcc,libc6-dev,pkgconf,clinfo,ocl-icd-libopencl1,ca-certificates",
            ]);
            mmdebstrap
                .args(["--aptopt=APT::Install-Recommends \"false\"", "bookworm"])
                .arg(&new)
                .text();
            std::fs::rename(new, &archive).unwrap();
        }
        std::fs::create_dir(folder).unwrap();
        Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(folder).text();
        // apt must reach its mirror in the way that it does outside.
        for file in ["etc/hosts", "etc/resolv.conf"] {
            std::fs::copy(Path::new("/").join(file), folder.join(file)).unwrap();
        }
        Self(folder.into())
    }

    /// Installs Debian's packages, and starts none of their services.
    pub fn install(&self, packages: &str) {
        let policy = self.0.join("usr/sbin/policy-rc.d");
        write_script(&policy, "exit 101");
        self.run(&format!(
            "apt-get update; apt-get install -y -o Dpkg::Options::=--force-unsafe-io {packages}"
        ));
        std::fs::remove_file(policy).unwrap();
    }

    pub fn add(&self, name: &str, packages: &[PathBuf]) {
        let folder = self.0.join("tmp").join(name);
        std::fs::create_dir(&folder).unwrap();
        Command::new("cp").arg("-r").args(packages).arg(folder).text();
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.enter().args(["sh", "-ec", script]).text()
    }

    /// The mount of /proc is private to the command, and ends with it.
    pub fn enter(&self) -> Command {
        let mut enter = Command::new("unshare");
        enter
            .env_clear()
            .env("PATH", "/usr/sbin:/usr/bin:/usr/local/clpeak/usr/bin")
            .env("HOME", "/tmp");
        enter
            .env("DEBIAN_FRONTEND", "noninteractive")
            .args(["--mount-proc", "--root"])
            .arg(&self.0);
        enter
    }
}
