//! What an `ocl.conf` in the working directory may choose among.
//!
//! Its words only select. What is loaded or called is always taken from the installed entry.

use crate::search::is_roots;
use crate::sources::{self, STANDARD_FOLDER};
use crate::{Config, Server};
use std::path::{Path, PathBuf};

/// What the system, the variables and the user's own `ocl.conf` offer.
pub struct Installed {
    libraries: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    servers: Vec<Server>,
}

impl Installed {
    pub fn with(own: &Config) -> Self {
        let drivers =
            sources::drivers(&Config { defaults: false, servers: Vec::new(), ..own.clone() });
        let drivers = drivers.into_iter().chain(sources::defaults());
        let folders =
            [sources::system_folders(), vec![STANDARD_FOLDER.into()], own.icd_dirs.clone()];
        Self {
            libraries: drivers.flat_map(|driver| driver.names).collect(),
            folders: folders.concat(),
            servers: own.servers.clone(),
        }
    }

    pub fn library(&self, wanted: &Path) -> Option<PathBuf> {
        let spellings = sources::spellings(wanted.into());
        let find = |matches: fn(&Path, &Path) -> bool| {
            spellings
                .iter()
                .find_map(|name| self.libraries.iter().find(|known| matches(name, known)))
        };
        find(is_same_file).or_else(|| find(is_same_library)).cloned()
    }

    pub fn folder(&self, wanted: &Path) -> Option<PathBuf> {
        self.folders.iter().find(|known| is_same_file(wanted, known)).cloned()
    }

    pub fn server(&self, wanted: &Server) -> Option<Server> {
        let is_it = |known: &&Server| (&known.host, known.port) == (&wanted.host, wanted.port);
        self.servers.iter().find(is_it).cloned()
    }
}

fn is_same_file(wanted: &Path, known: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok().filter(|_| !sources::is_bare(path));
    wanted == known || real(wanted).is_some_and(|wanted| Some(wanted) == real(known))
}

/// An ICD file may say `libpocl.so.2.10.0` where people write `libpocl.so`, or a system's path.
fn is_same_library(wanted: &Path, known: &Path) -> bool {
    let stem = |path: &Path| Some(path.file_name()?.to_str()?.split_once(".so")?.0.to_owned());
    let is_the_systems = sources::is_bare(known) && wanted.is_absolute() && is_roots(wanted);
    (sources::is_bare(wanted) || is_the_systems)
        && stem(wanted).is_some_and(|own| Some(own) == stem(known))
}
