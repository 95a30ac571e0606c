//! The system's package manager.

use crate::prerequisite::Prerequisite;
use crate::probe::Machine;
use crate::process::{self, Run, is_root};
use crate::ui;
use anyhow::Result;
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    Apt,
    Dnf,
    Zypper,
    Pacman,
    Pkg,
}

impl Manager {
    pub fn find(machine: &Machine) -> Option<Self> {
        [Self::Apt, Self::Dnf, Self::Zypper, Self::Pacman, Self::Pkg]
            .into_iter()
            .find(|manager| machine.program(manager.program()).is_some())
    }

    pub fn packages(self, prerequisite: &Prerequisite) -> Vec<&'static str> {
        let names = match self {
            Self::Apt => prerequisite.apt,
            Self::Dnf => prerequisite.dnf,
            Self::Zypper => prerequisite.zypper,
            Self::Pacman => prerequisite.pacman,
            Self::Pkg => prerequisite.pkg,
        };
        names.split_whitespace().collect()
    }

    /// What the user would type to get it; `None` if this system has no package of it.
    pub fn typed_command(self, prerequisite: &Prerequisite) -> Option<String> {
        let packages = self.packages(prerequisite);
        (!packages.is_empty()).then(|| self.typed(&packages))
    }

    pub fn typed(self, packages: &[&str]) -> String {
        let sudo = if is_root() { "" } else { "sudo " };
        let verb = if self == Self::Pacman { "-S --needed" } else { "install" };
        format!("{sudo}{} {verb} {}", self.program(), packages.join(" "))
    }

    pub fn install(self, packages: &[&str]) -> Result<()> {
        ui::status("Installing", packages.join(" "));
        // One unreachable source fails the update, though the lists that matter may be good.
        if self == Self::Apt
            && let Err(error) = self.as_root().args(["update", "-q"]).run()
        {
            ui::note(format!("{error}; going on with the package lists that there are"));
        }
        let words = match self {
            Self::Apt => "install -q -y --no-install-recommends -o DPkg::Lock::Timeout=600",
            Self::Dnf | Self::Pkg => "install -y",
            Self::Zypper => "--non-interactive install --no-recommends",
            // Its lists are left alone: Arch takes new ones only with an upgrade of everything.
            Self::Pacman => "-S --needed --noconfirm",
        };
        self.as_root().args(words.split(' ')).args(packages).run()
    }

    fn program(self) -> &'static str {
        match self {
            Self::Apt => "apt-get",
            Self::Dnf => "dnf",
            Self::Zypper => "zypper",
            Self::Pacman => "pacman",
            Self::Pkg => "pkg",
        }
    }

    fn as_root(self) -> Command {
        let words = ["sudo", "env", "DEBIAN_FRONTEND=noninteractive", self.program()];
        process::command(if is_root() { &words[1..] } else { &words })
    }
}

/// A machine that is only laid out in a folder has no root to install as.
pub fn can_be_root(machine: &Machine) -> bool {
    machine.is_real() && (is_root() || machine.program("sudo").is_some())
}
