//! The variables that get libcltrace into a program, whichever loader it uses.

use anyhow::{Context, Result, ensure};
use coprthr_opencl_calls::hook::MODULES_VARIABLE;
use coprthr_opencl_config::sources::REPLACED_LOADER_VARIABLE;
use coprthr_support::layout;
use std::env;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const TRACER: &str = "libcltrace.so";
const LIBOCL: &str = if cfg!(target_os = "android") {
    "libocl.so"
} else {
    concat!("libocl.so.", env!("CARGO_PKG_VERSION_MAJOR"))
};
const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
/// The system's loader, as programs ask for it.
const LOADER_NAMES: [&CStr; 2] = [c"libOpenCL.so.1", c"libOpenCL.so"];

/// Returns whether the library search path now names `folder`, which is the session's.
pub fn prepare(command: &mut Command, folder: &Path, traces_stdcl: bool) -> Result<bool> {
    let tracer_folder = layout::lib_dir().join("coprthr");
    let tracer = tracer_folder.join(TRACER);
    ensure!(tracer.is_file(), "{} is missing; install the SDK again", tracer.display());
    // The first hook and the last layer are nearest to the program.
    add(command, MODULES_VARIABLE, &tracer, End::Front)?;
    add(command, LAYERS_VARIABLE, &tracer, End::Back)?;

    if traces_stdcl {
        // LD_PRELOAD is split at spaces too.
        if tracer.as_os_str().as_bytes().contains(&b' ') {
            add(command, "LD_LIBRARY_PATH", &tracer_folder, End::Front)?;
            add(command, "LD_PRELOAD", TRACER.as_ref(), End::Back)?;
        } else {
            add(command, "LD_PRELOAD", &tracer, End::Back)?;
        }
    }
    let Some(loader) = system_loader().filter(|loader| lacks_layers(loader)) else {
        return Ok(false);
    };
    for name in LOADER_NAMES {
        let link = folder.join(OsStr::from_bytes(name.to_bytes()));
        symlink(layout::lib_dir().join(LIBOCL), link).context("cannot make a link in TMPDIR")?;
    }
    add(command, "LD_LIBRARY_PATH", folder, End::Front)?;
    command.env(REPLACED_LOADER_VARIABLE, loader);
    Ok(true)
}

enum End {
    Front,
    Back,
}

/// Adds to the list that the command would inherit, unless an outer cltrace has done so.
fn add(command: &mut Command, variable: &str, path: &Path, end: End) -> Result<()> {
    let inherited = env::var_os(variable).filter(|list| !list.is_empty());
    let mut list: Vec<_> =
        inherited.iter().flat_map(env::split_paths).filter(|old| old != path).collect();
    list.insert(if matches!(end, End::Front) { 0 } else { list.len() }, path.into());
    let list = env::join_paths(list).with_context(|| {
        format!("{variable} cannot hold {}; use a folder with no colon", path.display())
    })?;
    command.env(variable, list);
    Ok(())
}

fn system_loader() -> Option<PathBuf> {
    // SAFETY: a loader loads no driver until it is called, and it stays loaded while its name is read.
    LOADER_NAMES.iter().find_map(|name| unsafe {
        let library = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
        let function =
            (!library.is_null()).then(|| libc::dlsym(library, c"clGetPlatformIDs".as_ptr()))?;
        let mut place: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(function, &mut place) != 0).then_some(())?;
        std::path::absolute(OsStr::from_bytes(CStr::from_ptr(place.dli_fname).to_bytes())).ok()
    })
}

/// Whether it is a loader of ICDs, for which libocl can stand in, and has neither layers nor hooks.
/// Old loaders have no call that says so, but each holds the names of what it looks up.
fn lacks_layers(loader: &Path) -> bool {
    let file = std::fs::read(loader).unwrap_or_default();
    let mentions = |name: &str| memchr::memmem::find(&file, name.as_bytes()).is_some();
    mentions("clIcdGetPlatformIDsKHR") && !mentions(LAYERS_VARIABLE) && !mentions("ocl_hook_add")
}
