//! Which driver libraries to load, and in what order.

use crate::{Config, own_prefix, variable};
use coprthr_support::trust::open_regular;
use coprthr_support::{clmesg, config, layout};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A loader whose platforms libocl offers when it is loaded under that loader's name.
pub const REPLACED_LOADER_VARIABLE: &str = "COPRTHR_OCL_LOADER";
/// Where the stock loaders look for `.icd` files. Windows has its registry instead.
pub const STANDARD_FOLDER: &str = if cfg!(target_os = "freebsd") {
    "/usr/local/etc/OpenCL/vendors"
} else if cfg!(target_os = "android") {
    "/system/vendor/Khronos/OpenCL/vendors"
} else {
    "/etc/OpenCL/vendors"
};

/// Where Windows lists the drivers that belong to no device, below `HKLM`.
pub const VENDORS_KEY: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";

/// An ICD file holds one path.
const MAX_ICD_BYTES: usize = 64 << 10;

/// One driver, as the names to try until one loads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Driver {
    /// Empty if its ICD file names nothing, or if the SDK lacks it.
    pub names: Vec<PathBuf>,
    pub origin: Origin,
}

/// What asks for a driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// `OCL_ICD_FILENAMES`
    FileNames,
    /// `OCL_ICD_VENDORS`, where it names a library.
    Vendors,
    /// The `platforms` of `ocl.conf`.
    Platforms,
    /// The `servers` of `ocl.conf`, which need libclrpc.
    Servers,
    IcdFile(PathBuf),
    /// [`VENDORS_KEY`]
    Registry,
    /// The registry key of a device, below `HKLM`.
    Device(String),
    /// The SDK's own driver needs no registering.
    Sdk,
}

impl Driver {
    fn new(name: PathBuf, origin: Origin) -> Self {
        Self { names: spellings(name), origin }
    }

    /// Whether the user asked for it by name, and so should hear if it fails.
    pub fn is_named(&self) -> bool {
        !self.is_registered() && self.origin != Origin::Sdk
    }

    /// Whether its installer told the system of it.
    pub fn is_registered(&self) -> bool {
        matches!(self.origin, Origin::IcdFile(_) | Origin::Registry | Origin::Device(_))
    }
}

/// The loader that the program asked for, where it was given libocl under that name instead.
pub fn replaced_loader() -> Option<PathBuf> {
    let (loader, own) = (variable(REPLACED_LOADER_VARIABLE)?, layout::module_path()?);
    own.file_name()?.as_encoded_bytes().starts_with(b"libOpenCL.").then(|| loader.into())
}

pub fn drivers(config: &Config) -> Vec<Driver> {
    groups(config).concat()
}

/// The drivers in the order that the settings state. Within a group the order is open.
pub fn groups(config: &Config) -> Vec<Vec<Driver>> {
    let listed = variable("OCL_ICD_FILENAMES").unwrap_or_default();
    let listed = std::env::split_paths(&listed).filter(|name| !name.as_os_str().is_empty());
    let listed = listed.map(|name| Driver::new(name, Origin::FileNames));
    let named = config.libraries.iter().map(|name| Driver::new(name.clone(), Origin::Platforms));
    let mut groups: Vec<_> = listed.chain(named).map(|driver| vec![driver]).collect();
    if let Some(vendors) = variable("OCL_ICD_VENDORS") {
        groups.push(from_vendors_variable(vendors.into()));
    } else {
        groups.extend(config.icd_dirs.iter().map(|folder| from_folder(folder)));
        groups.extend(config.defaults.then(defaults));
    }
    if !config.servers.is_empty() {
        let names = own_library("clrpc");
        if names.is_empty() {
            clmesg!(Warning, "ocl.conf lists CLRPC servers, but this SDK has no libclrpc");
        }
        groups.push(vec![Driver { names, origin: Origin::Servers }]);
    }
    groups
}

/// The SDK's own driver and the system's, whatever `ocl.conf` and `OCL_ICD_VENDORS` say.
pub fn defaults() -> Vec<Driver> {
    let mut drivers = vec![Driver { names: own_driver(), origin: Origin::Sdk }];
    drivers.extend(system_folders().iter().flat_map(|folder| from_folder(folder)));
    #[cfg(windows)]
    drivers.extend(
        crate::registry::drivers().into_iter().map(|(name, origin)| Driver::new(name, origin)),
    );
    drivers
}

/// Files written for COPRTHR 1.6 name libraries that have since been renamed.
pub(crate) fn spellings(name: PathBuf) -> Vec<PathBuf> {
    let file = name.file_name().and_then(|file| file.to_str()).unwrap_or_default();
    let successors = match file {
        "libcoprthr_opencl.so" | "libcoprthr.so" | "libcoprthr-e.so" => own_driver(),
        "libcuda.so" | "libcuda.so.1" => vec!["libnvidia-opencl.so.1".into()],
        _ => Vec::new(),
    };
    // A full path is meant as it is written; a bare name means the one that belongs to this SDK.
    if is_bare(&name) {
        [successors, vec![name]].concat()
    } else {
        [vec![name], successors].concat()
    }
}

/// Whether it has no folder, and so is looked up on the library search path.
pub fn is_bare(name: &Path) -> bool {
    name.file_name() == Some(name.as_os_str())
}

fn own_driver() -> Vec<PathBuf> {
    // There the registry names this one.
    if cfg!(windows) {
        return own_library("coprthr");
    }
    [own_library("coprthr_opencl"), own_library("coprthr")].concat()
}

/// The files that this SDK has of one of its libraries, such as `ocl`.
pub fn own_library(name: &str) -> Vec<PathBuf> {
    let loader = cfg!(target_os = "android").then(coprthr_support::layout::module_path).flatten();
    let in_app = loader.and_then(|loader| beside_in_app(&loader, name));
    let prefixes = own_prefix()
        .map(Path::to_owned)
        .into_iter()
        .chain(variable("COPRTHR_PATH").map(PathBuf::from));
    prefixes
        .flat_map(|prefix| library_places(&prefix, config::OTHER_LIB_DIRS, name))
        .filter(|path| path.is_file())
        .chain(in_app)
        .collect()
}

/// An Android app has all its libraries in one folder. That may be inside its package, as in
/// `base.apk!/lib/arm64-v8a`, where only the dynamic linker can look.
fn beside_in_app(loader: &Path, name: &str) -> Option<PathBuf> {
    let library = loader.with_file_name(format!("lib{name}.so"));
    let is_in_package = loader.to_str()?.contains("!/");
    (loader.ends_with("libocl.so") && (is_in_package || library.is_file())).then_some(library)
}

/// `other_folders`, a colon list, are where the deb and rpm packages keep the libraries.
fn library_places(prefix: &Path, other_folders: &str, name: &str) -> Vec<PathBuf> {
    let file = format!("{DLL_PREFIX}{name}{DLL_SUFFIX}");
    // Without its development files, an installation has only the versioned name.
    let files = [format!("{file}.{}", env!("CARGO_PKG_VERSION_MAJOR")), file];
    let usual = if cfg!(windows) { config::BIN_DIR } else { config::LIB_DIR };
    std::iter::once(usual)
        .chain(other_folders.split_terminator(':'))
        .flat_map(|folder| files.each_ref().map(|file| prefix.join(folder).join(file)))
        .collect()
}

pub fn system_folders() -> Vec<PathBuf> {
    if let Some(folder) = variable("OPENCL_VENDOR_PATH") {
        return vec![folder.into()];
    }
    if cfg!(windows) {
        return Vec::new();
    }
    let mut folders = vec![config::ICD_DIR.into(), STANDARD_FOLDER.into()];
    folders.dedup();
    folders
}

/// A folder, one `.icd` file, or a driver library.
fn from_vendors_variable(value: PathBuf) -> Vec<Driver> {
    if value.is_dir() {
        return from_folder(&value);
    }
    if !is_icd_file(&value) {
        return vec![Driver::new(value, Origin::Vendors)];
    }
    let installed = system_folders()
        .into_iter()
        .map(|folder| folder.join(&value))
        .find(|path| is_bare(&value) && path.is_file());
    vec![from_icd_file(installed.unwrap_or(value))]
}

pub fn is_icd_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

fn from_folder(folder: &Path) -> Vec<Driver> {
    let entries = folder.read_dir().inspect_err(|error| {
        if error.kind() != io::ErrorKind::NotFound {
            clmesg!(Warning, "the ICD folder {} is skipped: {error}", folder.display());
        }
    });
    let entries = entries.into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| is_icd_file(path)).collect();
    files.sort();
    files.into_iter().map(from_icd_file).collect()
}

fn from_icd_file(file: PathBuf) -> Driver {
    Driver {
        names: library_in(&file).map(spellings).unwrap_or_default(),
        origin: Origin::IcdFile(file),
    }
}

/// The name that an ICD file holds.
pub fn library_in(file: &Path) -> io::Result<PathBuf> {
    let mut bytes = Vec::new();
    if open_regular(file)?.take(MAX_ICD_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_ICD_BYTES {
        return Err(io::Error::other("it is larger than 64 KiB, and should hold one path"));
    }
    // Some installers end the name with a zero byte.
    let text = str::from_utf8(&bytes).ok().map(|text| text.trim_end_matches(['\0', '\r', '\n']));
    let text = text.filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| io::Error::other("it is not plain text; save it as UTF-8"))?;
    let mut lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']).map(str::trim);
    let name = lines.find(|line| !line.is_empty());
    name.map(PathBuf::from).ok_or_else(|| io::Error::other("it is empty"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_apps_driver_is_beside_its_loader() {
        let packed = Path::new("/data/app/x/base.apk!/lib/arm64-v8a");
        let found = beside_in_app(&packed.join("libocl.so"), "coprthr");
        assert_eq!(found, Some(packed.join("libcoprthr.so")));
        let folder = tempfile::tempdir().unwrap();
        let [loader, driver] = ["libocl.so", "libcoprthr.so"].map(|name| folder.path().join(name));
        assert_eq!(beside_in_app(&loader, "coprthr"), None);
        std::fs::write(&driver, "").unwrap();
        assert_eq!(beside_in_app(&loader, "coprthr"), Some(driver));
        assert_eq!(beside_in_app(&folder.path().join("program"), "coprthr"), None);
    }

    #[test]
    fn the_sdks_libraries_are_looked_for_where_each_package_puts_them() {
        let places = library_places(Path::new("/usr"), "lib/x86_64-linux-gnu:lib64", "clrpc");
        for folder in [config::LIB_DIR, "lib/x86_64-linux-gnu", "lib64"] {
            let file = concat!("libclrpc.so.", env!("CARGO_PKG_VERSION_MAJOR"));
            assert!(places.contains(&Path::new("/usr").join(folder).join(file)), "{places:?}");
        }
    }
}
