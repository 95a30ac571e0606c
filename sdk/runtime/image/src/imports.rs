//! From an import's name to its address.

use crate::{check, float_mode, helpers, maths, printf, trap};
use coprthr_abi::call::{FLUSH_IMPORT, PRINTF_IMPORT, TRAP_IMPORT};
use coprthr_abi::check::{BLANK_IMPORT, FAULT_IMPORT, FIND_IMPORT, STOPS_IMPORT};
use libloading::Library;
use std::sync::LazyLock;

/// The address of a [`Runtime`](coprthr_abi::binary::Provider::Runtime) import.
pub fn runtime_import(name: &str) -> Option<usize> {
    match name {
        PRINTF_IMPORT => Some(printf::printf as *const () as usize),
        TRAP_IMPORT => Some(trap::trap as *const () as usize),
        FLUSH_IMPORT => Some(float_mode::flush_denormals as *const () as usize),
        FAULT_IMPORT => Some(check::fault as *const () as usize),
        BLANK_IMPORT => Some(check::blank as *const () as usize),
        FIND_IMPORT => Some(check::find as *const () as usize),
        STOPS_IMPORT => Some(check::stops as *const () as usize),
        _ => maths::find(name).or_else(|| helpers::find(name)),
    }
}

/// The address of a symbol of the process, or of a system library that C code takes for granted.
pub fn host_import(name: &str) -> Option<usize> {
    static LIBRARIES: LazyLock<Vec<Library>> = LazyLock::new(|| {
        // SAFETY: the system's C libraries have no initialiser that needs anything of us.
        let system = C_LIBRARIES.iter().filter_map(|name| unsafe { Library::new(name) }.ok());
        this_program().into_iter().chain(system).collect()
    });
    LIBRARIES.iter().find_map(|library| {
        // SAFETY: only the address is taken, and the libraries stay loaded.
        unsafe { library.get::<*const ()>(name.as_bytes()) }.ok().map(|symbol| symbol.addr())
    })
}

const C_LIBRARIES: &[&str] = if cfg!(windows) {
    &["msvcrt.dll", "kernel32.dll"]
} else if cfg!(target_os = "freebsd") {
    &["libm.so.5", "libthr.so.3"]
} else if cfg!(target_os = "android") {
    &["libm.so"]
} else {
    &["libm.so.6", "libpthread.so.0"]
};

#[cfg(unix)]
fn this_program() -> Option<Library> {
    Some(libloading::os::unix::Library::this().into())
}

#[cfg(windows)]
fn this_program() -> Option<Library> {
    libloading::os::windows::Library::this().ok().map(Into::into)
}
