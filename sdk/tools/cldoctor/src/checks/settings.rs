//! What chooses the drivers: variables, `ocl.conf`, and folders of ICD files.

use crate::advice::{CONF_MANUAL, MAKE_FOLDER_READABLE};
use crate::report::{Report, problem};
use coprthr_opencl_config::sources;
use coprthr_opencl_config::{Complaint, Config, Error, FILE_VARIABLE, variable};
use std::path::{Path, PathBuf};

/// Each with its effect.
const VARIABLES: [(&str, &str); 9] = [
    (FILE_VARIABLE, "libocl reads it in place of any other ocl.conf"),
    ("OCL_ICD_VENDORS", "loaders use it in place of the registered drivers"),
    ("OCL_ICD_FILENAMES", "libocl and Khronos's loader offer these drivers first"),
    (
        "OPENCL_VENDOR_PATH",
        if cfg!(windows) {
            "libocl also reads the ICD files there"
        } else {
            "libocl and ocl-icd read it in place of the system's ICD folder"
        },
    ),
    ("OCL_ICD_PLATFORM_SORT", "none keeps loaders from putting GPUs first"),
    ("OPENCL_LAYERS", "the stock loaders put these around every call; libocl does not"),
    ("COPRTHR_PATH", "libocl also looks there for ocl.conf and the SDK's driver"),
    ("COPRTHR_CLRPC", "0 turns CLRPC's servers off"),
    ("COPRTHR_CLRPC_INSECURE", "1 lets programs use another user's CLRPC server on loopback"),
];

pub fn variables(report: &mut Report) {
    for (name, effect) in VARIABLES {
        let Some(value) = variable(name) else { continue };
        let subject = format!("{name}={}", value.display());
        if name.ends_with("_PATH") && !Path::new(&value).is_dir() {
            let fix = format!("correct {name}, or unset it");
            report.fault(subject, problem("bad-variable", "there is no such folder", fix));
        } else {
            report.ok(subject, effect);
        }
    }
}

pub fn ocl_conf(report: &mut Report) -> (Config, Option<PathBuf>) {
    let mut is_faulty = false;
    let (config, file) = Config::find(|complaint| match complaint {
        Complaint::Ignored(file, reason) => {
            let cause = format!("libocl ignores it: {reason}");
            let fix = "mend that, or move the file to your home folder";
            report.fault(file.display(), problem("conf-ignored", cause, fix));
        }
        Complaint::Faulty(Error { file, line, message }) => {
            is_faulty = true;
            let cause = format!("line {line}: {message}; libocl uses its defaults instead");
            let fix = format!("correct line {line}; {CONF_MANUAL} gives the syntax");
            report.fault(file.display(), problem("conf-syntax", cause, fix));
        }
        Complaint::Skipped(Error { file, line, message }) => {
            let fix = format!(
                "if you trust the file, name it in {FILE_VARIABLE}, or move it to your home folder"
            );
            let cause = format!("line {line}: {message}");
            report.fault(file.display(), problem("conf-skipped", cause, fix));
        }
        Complaint::Idle(Error { file, line, message }) => {
            let fix = format!("correct or remove line {line}; {CONF_MANUAL} lists the keys");
            let cause = format!("line {line}: {message}");
            report.warning(file.display(), problem("conf-setting", cause, fix));
        }
    });
    match &file {
        Some(_) if is_faulty => {}
        Some(file) => report.ok(file.display(), "libocl reads this file, and no other ocl.conf"),
        None => report.ok("ocl.conf", "there is none, so libocl uses its defaults"),
    }
    (config, file)
}

/// Finds what the loaders pass over in silence.
pub fn icd_folders(config: &Config, report: &mut Report) {
    for folder in config.icd_dirs.iter().filter(|folder| !folder.exists()) {
        let cause = "icd_dirs in ocl.conf names it, and there is no such folder";
        report.warning(folder.display(), problem("no-folder", cause, "correct icd_dirs"));
    }
    let chosen = variable("OCL_ICD_VENDORS").map(PathBuf::from);
    let mut folders: Vec<_> = sources::system_folders().into_iter().chain(chosen).collect();
    folders.extend_from_slice(&config.icd_dirs);
    folders.sort();
    folders.dedup();
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        match folder.read_dir() {
            Ok(entries) => entries.flatten().for_each(|entry| misnamed(&entry.path(), report)),
            Err(error) => {
                let cause = format!("the folder cannot be read: {error}");
                let fix = MAKE_FOLDER_READABLE;
                report.fault(folder.display(), problem("unreadable", cause, fix));
            }
        }
    }
}

/// Other names, such as `.icd.disabled`, are how drivers are turned off on purpose.
fn misnamed(file: &Path, report: &mut Report) {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if !sources::is_icd_file(file) && (name.ends_with(".icd") || name.ends_with(".icd.txt")) {
        let cause = "loaders read only files whose names end in .icd, in lower case";
        report.warning(file.display(), problem("icd-name", cause, "rename it"));
    }
}
