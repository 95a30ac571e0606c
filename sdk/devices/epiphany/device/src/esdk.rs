//! Finds the parts of the vendor's SDK.

use coprthr_epiphany_formats::hdf::{self, Board};
use coprthr_support::config;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

const USUAL_ROOTS: [&str; 2] = ["/opt/adapteva/esdk", "/usr/local/adapteva"];
/// eSDK 2016.11 puts this after the names of the folders that hold programs for this machine.
const MACHINE: &str = if cfg!(target_arch = "arm") { "armv7l" } else { std::env::consts::ARCH };

pub struct Esdk {
    pub root: PathBuf,
    /// The board's description, if it is not the eSDK's current one.
    pub hdf: Option<PathBuf>,
}

impl Esdk {
    /// The one that `EPIPHANY_HOME` or `--with-esdk` names, or else one in a usual place.
    pub fn find() -> Result<Self, String> {
        let configured = Some(config::ESDK).filter(|root| !root.is_empty()).map(PathBuf::from);
        let roots = match variable("EPIPHANY_HOME").or(configured) {
            Some(root) => vec![root],
            None => USUAL_ROOTS.map(PathBuf::from).into(),
        };
        let root = roots.iter().find(|root| root.join("tools").is_dir()).ok_or_else(|| {
            let places: Vec<_> = roots.iter().map(|root| root.display().to_string()).collect();
            let places = places.join(" or ");
            format!("there is no eSDK in {places}; install one, or set EPIPHANY_HOME to its root")
        })?;
        Ok(Self { root: root.clone(), hdf: variable("EPIPHANY_HDF") })
    }

    pub(crate) fn compiler(&self) -> Option<PathBuf> {
        self.tool("e-gnu", "bin/e-gcc")
    }

    pub(crate) fn hal(&self) -> Result<PathBuf, String> {
        self.tool("host", "lib/libe-hal.so").ok_or_else(|| {
            let root = self.root.display();
            format!("{root} has no tools/host/lib/libe-hal.so; install eSDK 5 or later there")
        })
    }

    /// The HDF, open, and what it says.
    pub(crate) fn board(&self) -> Result<(PathBuf, File, Board), String> {
        let path = self.hdf.clone().unwrap_or_else(|| self.root.join("bsps/current/platform.hdf"));
        let fail = |reason: &dyn std::fmt::Display| {
            format!("{}: {reason}; EPIPHANY_HDF names the board's description", path.display())
        };
        let (file, mut text) = (File::open(&path).map_err(|error| fail(&error))?, Vec::new());
        let most = hdf::MAX_BYTES as u64 + 1;
        (&file).take(most).read_to_end(&mut text).map_err(|error| fail(&error))?;
        let board = Board::parse(&text).map_err(|error| fail(&error))?;
        Ok((path, file, board))
    }

    fn tool(&self, folder: &str, file: &str) -> Option<PathBuf> {
        let folders = [format!("{folder}.{MACHINE}"), folder.into()];
        let paths = folders.map(|folder| self.root.join("tools").join(folder).join(file));
        paths.into_iter().find(|path| path.is_file())
    }
}

pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    coprthr_support::trust::variable(name).map(PathBuf::from)
}
