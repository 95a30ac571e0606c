//! Loads LLVM when `clcc1` runs, so that one binary serves several versions and links with none.

use coprthr_support::llvm::{self, Clang};
use libloading::Library;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

/// The process ends if there is none, which its status tells the client.
static LOADED: LazyLock<(Library, u32)> = LazyLock::new(|| {
    find(crate::clang::FOUND.as_ref().ok()).unwrap_or_else(|reason| {
        eprintln!("{reason}");
        std::process::exit(llvm::NO_LIBRARY_STATUS)
    })
});

/// Calls a function of LLVM's C API. llvm-sys gives its type, and the loaded library its address.
macro_rules! ffi {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        static ADDRESS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        let declared = || -> unsafe extern "C" fn($(ffi!(@type $argument)),*) -> _ { $name };
        let function = $crate::llvm::library::function(&ADDRESS, stringify!($name), declared);
        // SAFETY: the handles are live and of one context and thread; see the parent module.
        unsafe { function($($argument),*) }
    }};
    (@type $argument:expr) => { _ };
}

pub(super) use ffi;

/// Any other call does this too. It is for a moment when the time is free.
pub fn load() {
    LazyLock::force(&LOADED);
}

/// The error says why each library was passed over.
fn find(clang: Option<&Clang>) -> Result<(Library, u32), String> {
    let oldest = clang.and_then(Clang::version).unwrap_or(*llvm::usable_versions().start());
    let mut reasons = Vec::new();
    for path in llvm::libraries(clang) {
        match open(&path) {
            Ok((library, version)) if (oldest..=*llvm::VERSIONS.end()).contains(&version) => {
                return Ok((library, version));
            }
            Ok((_, version)) => reasons.push(format!("{} is LLVM {version}", path.display())),
            // Most of the names that are left to the system's search are absent.
            Err(_) if path.is_relative() && !reasons.is_empty() => {}
            Err(error) => reasons.push(format!("{}: {error}", path.display())),
        }
    }
    reasons.dedup();
    Err(if reasons.is_empty() { "no library was found".into() } else { reasons.join("; ") })
}

/// LLVM's major version.
pub fn version() -> u32 {
    LOADED.1
}

/// `_declared` is never called, so the linker never looks for the function.
#[inline]
pub(super) fn function<F>(
    address: &OnceLock<usize>,
    name: &str,
    _declared: impl FnOnce() -> F,
) -> F {
    // SAFETY: `F` is the function's own type, which is the same in every version that is taken.
    unsafe { std::mem::transmute_copy(address.get_or_init(|| address_of(name))) }
}

fn address_of(name: &str) -> usize {
    let (library, version) = &*LOADED;
    // SAFETY: only the symbol's address is taken.
    let symbol = unsafe { library.get::<usize>(name.as_bytes()) };
    *symbol.unwrap_or_else(|_| panic!("this LLVM {version} was built without {name}"))
}

fn open(path: &Path) -> Result<(Library, u32), libloading::Error> {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: the library is LLVM, which has had this function since version 16.
    unsafe {
        #[cfg(not(windows))]
        let library = Library::new(path)?;
        // The DLLs that it needs are beside it.
        #[cfg(windows)]
        let library: Library = {
            use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
            Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH)?.into()
        };
        let get =
            library.get::<unsafe extern "C" fn(*mut u32, *mut u32, *mut u32)>(b"LLVMGetVersion")?;
        get(&mut major, &mut minor, &mut patch);
        Ok((library, major))
    }
}
