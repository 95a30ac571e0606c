//! Debian's binary packages, and what a control file says of each, whoever builds it.

use crate::component::Package;
use crate::dist::ABOUT;
use crate::workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Of(Package),
    /// The run-time files that have no version in their names. Policy 8.2 keeps them out of a
    /// library's package, so that two versions of that can be installed.
    Registration,
}

use Package::{Compiler, Development, Runtime, Server, Tools};
use Part::{Of, Registration};

pub const HEADERS: &str = "opencl-c-headers | opencl-headers";
pub const USERADD: &str = "passwd";

pub type Fields = Vec<(&'static str, String)>;

/// What a package's relations depend on.
pub struct Relations<'a> {
    pub version: String,
    pub present: &'a [Part],
    /// The system's packages that it needs, and those that it is better with.
    pub depends: Vec<String>,
    pub recommends: Vec<String>,
}

impl Part {
    pub const ALL: [Self; 6] =
        [Of(Runtime), Registration, Of(Development), Of(Compiler), Of(Tools), Of(Server)];

    pub fn name(self) -> String {
        match self {
            Of(Runtime) => format!("libcoprthr{}", workspace::SO_VERSION),
            Registration => "coprthr-opencl-icd".into(),
            Of(Development) => "libcoprthr-dev".into(),
            Of(Compiler) => "coprthr-compiler".into(),
            Of(Tools) => "coprthr-tools".into(),
            Of(Server) => "coprthr-server".into(),
        }
    }

    /// The Fortran module and cltrace's library suit one architecture, and have one name on all.
    pub fn multi_arch(self) -> &'static str {
        match self {
            Of(Runtime) | Registration => "same",
            Of(Compiler | Server) => "foreign",
            Of(Development | Tools) => "",
        }
    }

    pub fn fields(self, relations: Relations) -> Fields {
        let Relations { version, present, depends, recommends } = relations;
        let list = |parts: Vec<Self>, others: Vec<String>| {
            let present = parts.into_iter().filter(|part| present.contains(part));
            let ours = present.map(|part| format!("{} (= {version})", part.name()));
            Vec::from_iter(ours.chain(others)).join(", ")
        };
        let (required, recommended) = self.relations();
        let section = match self {
            Of(Runtime) | Registration => "libs",
            Of(Development) => "libdevel",
            Of(Compiler | Tools) => "devel",
            Of(Server) => "net",
        };
        // The library's package of 2.0.0 holds these files.
        let former = if self == Registration { "libcoprthr2 (<< 2.1.0~)" } else { "" };
        let (summary, sentence) = self.description();
        vec![
            ("Multi-Arch", self.multi_arch().into()),
            ("Depends", list(required, depends)),
            ("Recommends", list(recommended, recommends)),
            ("Breaks", former.into()),
            ("Replaces", former.into()),
            ("Section", section.into()),
            ("Description", format!("{summary}\n{ABOUT}\n.\n{sentence}")),
        ]
    }

    fn relations(self) -> (Vec<Self>, Vec<Self>) {
        let Of(package) = self else { return (vec![Of(Runtime)], vec![Of(Compiler)]) };
        let (required, recommended) = package.relations();
        let [mut required, mut recommended] = [required, recommended]
            .map(|packages| Vec::from_iter(packages.iter().copied().map(Of)));
        match package {
            Runtime => recommended.push(Registration),
            Development | Tools | Server => required.push(Registration),
            Compiler => {}
        }
        (required, recommended)
    }

    pub fn description(self) -> (&'static str, &'static str) {
        match self {
            Of(Runtime) => (Runtime.description().0, "This package holds the shared libraries."),
            Of(package) => package.description(),
            Registration => (
                "registration of the coprthr OpenCL driver",
                "This package registers the driver, and holds the loader's settings.",
            ),
        }
    }
}

/// Each clang brings its own libLLVM.
pub fn any_clang(versions: impl Iterator<Item = u32>) -> String {
    Vec::from_iter(versions.map(|version| format!("clang-{version}"))).join(" | ")
}

/// A paragraph of a control file, without the fields that are empty.
pub fn paragraph(fields: &[(&str, String)]) -> String {
    let present = fields.iter().filter(|(_, value)| !value.is_empty());
    let line = |(field, value): &(&str, String)| {
        format!("{field}: {}\n", value.replace('\n', "\n ")).replacen(": \n", ":\n", 1)
    };
    present.map(line).collect()
}
