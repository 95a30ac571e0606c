//! Which folder each kind of file goes to.

use crate::files;
use crate::problem::Problem;
use crate::settings::Settings;
use crate::target::{System, Target};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dir {
    Lib,
    Include,
    /// `share`; our own files go below `coprthr/` there.
    Data,
    Man,
    Doc,
    Config,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub prefix: PathBuf,
    pub bin: PathBuf,
    pub lib: PathBuf,
    pub include: PathBuf,
    pub data: PathBuf,
    pub man: PathBuf,
    pub doc: PathBuf,
    pub config: PathBuf,
    pub icd: PathBuf,
    pub pkg_config: PathBuf,
    /// Compilers and the dynamic loader search these folders unasked.
    pub is_system: bool,
    /// The tree is unpacked at a place that is not known yet.
    pub is_portable: bool,
}

impl Layout {
    /// The usual folders below `prefix`, with configuration in `config`.
    pub fn standard(prefix: &str, lib: &str, config: &str) -> Self {
        let (prefix, config) = (Path::new(prefix), Path::new(config));
        Self {
            prefix: prefix.into(),
            bin: prefix.join("bin"),
            lib: prefix.join(lib),
            include: prefix.join("include"),
            data: prefix.join("share"),
            man: prefix.join("share/man"),
            doc: prefix.join("share/doc/coprthr"),
            config: config.into(),
            icd: config.join("OpenCL/vendors"),
            pkg_config: prefix.join(lib).join("pkgconfig"),
            is_system: true,
            is_portable: false,
        }
    }

    /// A tree that holds everything below a prefix of the user's choice.
    pub fn portable(name: &str) -> Self {
        let standard = Self::standard(&format!("/{name}"), "lib", &format!("/{name}/etc"));
        Self { is_system: false, is_portable: true, ..standard }
    }

    pub fn from_settings(settings: &Settings, target: Target) -> Result<Self, Problem> {
        // As in autoconf, a folder may start from an earlier one: `--libdir='${prefix}/lib64'`.
        let mut known: Vec<(String, PathBuf)> = Vec::new();
        let mut folder = |name: &str, default: &str| {
            let given = settings.folder(name).unwrap_or_else(|| default.into());
            let expand = |(variable, base): &(String, PathBuf)| {
                Some(files::normalise(base.join(given.strip_prefix(variable).ok()?)))
            };
            let path = known.iter().find_map(expand).unwrap_or(given);
            if !path.has_root() {
                let what = format!("cannot expand `{}`", path.display());
                return Err(settings.problem(name, what).fix("use ${prefix} or an absolute path"));
            }
            known.push((format!("${{{}}}", name.replace('-', "_")), path.clone()));
            Ok(path)
        };
        let is_private = settings.is_on("enable-user-install") || target.is_windows();
        let config = if is_private { "${prefix}/etc" } else { system_config(target) };
        let prefix = folder("prefix", "")?;
        folder("exec-prefix", "${prefix}")?;
        folder("datarootdir", "${prefix}/share")?;
        let lib = folder("libdir", "${exec_prefix}/lib")?;
        Ok(Self {
            bin: folder("bindir", "${exec_prefix}/bin")?,
            include: folder("includedir", "${prefix}/include")?,
            data: folder("datadir", "${datarootdir}")?,
            man: folder("mandir", "${datarootdir}/man")?,
            doc: folder("docdir", "${datarootdir}/doc/coprthr")?,
            config: folder("sysconfdir", config)?,
            icd: folder("with-opencl-icd-path", "${sysconfdir}/OpenCL/vendors")?,
            pkg_config: lib.join("pkgconfig"),
            is_system: prefix == Path::new("/usr"),
            is_portable: false,
            lib,
            prefix,
        })
    }

    pub fn dir(&self, dir: Dir) -> &Path {
        match dir {
            Dir::Lib => &self.lib,
            Dir::Include => &self.include,
            Dir::Data => &self.data,
            Dir::Man => &self.man,
            Dir::Doc => &self.doc,
            Dir::Config => &self.config,
        }
    }

    /// Each folder with the name of the option that sets it, which templates use too.
    pub fn named_dirs(&self) -> [(&'static str, &Path); 9] {
        [
            ("prefix", &self.prefix),
            ("bindir", &self.bin),
            ("libdir", &self.lib),
            ("includedir", &self.include),
            ("datadir", &self.data),
            ("mandir", &self.man),
            ("docdir", &self.doc),
            ("sysconfdir", &self.config),
            ("with-opencl-icd-path", &self.icd),
        ]
    }
}

/// Where the system keeps configuration, OpenCL's included.
pub fn system_config(target: Target) -> &'static str {
    if target.system == System::FreeBsd { "/usr/local/etc" } else { "/etc" }
}
