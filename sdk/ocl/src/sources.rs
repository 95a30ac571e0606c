//! Which driver libraries to load, and in what order.

use coprthr_base::{clmesg, config};
use coprthr_ocl_common::config::{Config, own_prefix, variable};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

/// One driver, as the names to try until one loads.
pub struct Driver {
    pub names: Vec<PathBuf>,
    /// Whether the user asked for it by name, and so should hear if it fails.
    pub is_named: bool,
}

pub fn drivers(config: &Config) -> Vec<Driver> {
    let mut drivers = local_drivers(config);
    if !config.servers.is_empty() {
        let names = own_library("clrpc");
        if names.is_empty() {
            clmesg!(Warning, "ocl.conf lists CLRPC servers, but this SDK has no libclrpc");
        }
        drivers.push(Driver { names, is_named: true });
    }
    drivers
}

fn local_drivers(config: &Config) -> Vec<Driver> {
    let listed = variable("OCL_ICD_FILENAMES").unwrap_or_default();
    let listed = std::env::split_paths(&listed).filter(|name| !name.as_os_str().is_empty());
    let named = |name: PathBuf| Driver { names: spellings(name), is_named: true };
    let found = |name: PathBuf| Driver { names: spellings(name), is_named: false };

    let mut drivers: Vec<_> =
        listed.chain(config.libraries.iter().map(PathBuf::from)).map(named).collect();
    if let Some(vendors) = variable("OCL_ICD_VENDORS") {
        drivers.extend(from_vendors_variable(vendors.into()).into_iter().map(found));
        return drivers;
    }
    drivers.extend(config.icd_dirs.iter().flat_map(|folder| from_folder(folder)).map(found));
    if config.defaults {
        drivers.push(Driver { names: own_driver(), is_named: false });
        drivers.extend(
            system_folders()
                .iter()
                .flat_map(|folder| from_folder(folder))
                .chain(from_registry())
                .map(found),
        );
    }
    drivers
}

/// Files written for COPRTHR 1.6 name libraries that have since been renamed.
fn spellings(name: PathBuf) -> Vec<PathBuf> {
    let file = name.file_name().and_then(|file| file.to_str()).unwrap_or_default();
    let successors = match file {
        "libcoprthr_opencl.so" | "libcoprthr.so" | "libcoprthr-e.so" => own_driver(),
        "libcuda.so" | "libcuda.so.1" => vec!["libnvidia-opencl.so.1".into()],
        _ => Vec::new(),
    };
    // A full path is meant as it is written; a bare name means the one that belongs to this SDK.
    if name == Path::new(file) {
        [successors, vec![name]].concat()
    } else {
        [vec![name], successors].concat()
    }
}

fn own_driver() -> Vec<PathBuf> {
    [own_library("coprthr_opencl"), own_library("coprthr")].concat()
}

fn own_library(name: &str) -> Vec<PathBuf> {
    let major = config::VERSION.split('.').next().unwrap_or_default();
    let file = format!("{DLL_PREFIX}{name}{DLL_SUFFIX}");
    // Without its development files, an installation has only the versioned name.
    let files = [format!("{file}.{major}"), file];
    let prefixes = own_prefix()
        .map(Path::to_owned)
        .into_iter()
        .chain(variable("COPRTHR_PATH").map(PathBuf::from));
    let folder = if cfg!(windows) { config::BIN_DIR } else { config::LIB_DIR };
    prefixes
        .flat_map(|prefix| files.each_ref().map(|file| prefix.join(folder).join(file)))
        .filter(|path| path.is_file())
        .collect()
}

fn system_folders() -> Vec<PathBuf> {
    if let Some(folder) = variable("OPENCL_VENDOR_PATH") {
        return vec![folder.into()];
    }
    let standard = match std::env::consts::OS {
        "windows" => return Vec::new(),
        "freebsd" => "/usr/local/etc/OpenCL/vendors",
        "android" => "/system/vendor/Khronos/OpenCL/vendors",
        _ => "/etc/OpenCL/vendors",
    };
    let mut folders = vec![config::ICD_DIR.into(), standard.into()];
    folders.dedup();
    folders
}

/// A folder, one `.icd` file, or a driver library.
fn from_vendors_variable(value: PathBuf) -> Vec<PathBuf> {
    if value.is_dir() {
        return from_folder(&value);
    }
    if !is_icd_file(&value) {
        return vec![value];
    }
    let is_bare = value.components().count() == 1;
    let installed = system_folders()
        .into_iter()
        .map(|folder| folder.join(&value))
        .find(|path| is_bare && path.is_file());
    from_icd_file(&installed.unwrap_or(value)).into_iter().collect()
}

fn is_icd_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

fn from_folder(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| is_icd_file(path) && path.is_file())
        .collect();
    files.sort();
    files.iter().filter_map(|file| from_icd_file(file)).collect()
}

fn from_icd_file(file: &Path) -> Option<PathBuf> {
    let text = std::fs::read_to_string(file)
        .inspect_err(|error| clmesg!(Notice, "{} is skipped: {error}", file.display()))
        .ok()?;
    text.trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty())
        .map(PathBuf::from)
}

/// Khronos's key lists drivers by path, enabled by a 0. Display and compute drivers since
/// Windows 10 name theirs in the key of their device instead.
#[cfg(windows)]
fn from_registry() -> Vec<PathBuf> {
    use windows_registry::LOCAL_MACHINE;
    const DEVICE_CLASSES: [&str; 2] =
        ["{4d36e968-e325-11ce-bfc1-08002be10318}", "{5c4c3332-344d-483c-8739-259e934c9cc8}"];

    let mut names = Vec::new();
    if let Ok(vendors) = LOCAL_MACHINE.open(r"SOFTWARE\Khronos\OpenCL\Vendors") {
        let values = vendors.values().into_iter().flatten();
        names.extend(values.map(|(name, _)| name).filter(|name| vendors.get_u32(name) == Ok(0)));
    }
    for class in DEVICE_CLASSES {
        let Ok(class) =
            LOCAL_MACHINE.open(format!(r"SYSTEM\CurrentControlSet\Control\Class\{class}"))
        else {
            continue;
        };
        for device in class.keys().into_iter().flatten().filter_map(|name| class.open(name).ok()) {
            const VALUE: &str = "OpenCLDriverName";
            names.extend(
                device
                    .get_multi_string(VALUE)
                    .or_else(|_| device.get_string(VALUE).map(|name| vec![name]))
                    .unwrap_or_default(),
            );
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).map(PathBuf::from).collect()
}

#[cfg(not(windows))]
fn from_registry() -> Vec<PathBuf> {
    Vec::new()
}
