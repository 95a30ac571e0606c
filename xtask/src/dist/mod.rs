//! `dist`: packages of the staged tree, one module for each format.

use crate::target::{System, Target};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Tar,
    Deb,
    Rpm,
    Pkg,
    Msi,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tar => "tar",
            Self::Deb => "deb",
            Self::Rpm => "rpm",
            Self::Pkg => "pkg",
            Self::Msi => "msi",
        }
    }

    /// Every format that the target's system takes.
    pub fn usual_for(target: Target) -> Vec<Self> {
        match target.system {
            System::Linux => vec![Self::Tar, Self::Deb, Self::Rpm],
            System::FreeBsd => vec![Self::Tar, Self::Pkg],
            System::Windows => vec![Self::Msi],
            System::Android => vec![Self::Tar],
        }
    }
}
