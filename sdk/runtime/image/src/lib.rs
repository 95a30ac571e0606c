//! Maps a [`KernelImage`](coprthr_abi::binary::KernelImage) into the process and supplies its
//! imports. It needs no linker, no file and no memory that is writable and executable at once.

/// Defines functions in the convention of runtime imports, which [`coprthr_abi::call`] states.
macro_rules! kernel_callable {
    ($($vis:vis unsafe fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[cfg(target_arch = "x86_64")]
        $vis unsafe extern "sysv64" fn $name($($arg: $type),*) $(-> $result)? $body
        #[cfg(not(target_arch = "x86_64"))]
        $vis unsafe extern "C" fn $name($($arg: $type),*) $(-> $result)? $body
    )*};
}

mod arena;
mod check;
mod float_mode;
mod helpers;
mod image;
mod imports;
mod maths;
mod printf;
#[cfg(unix)]
mod symbols;
mod trap;

pub use check::{Checker, Findings};
pub use float_mode::DefaultFloatMode;
pub use image::{Entry, LoadError, LoadedImage};
pub use imports::runtime_import;
pub use trap::take_trap;
