//! Tells debuggers and profilers which kernel is where.

mod gdb;
#[cfg(target_os = "linux")]
mod perf;

use coprthr_abi::binary::KernelImage;
use coprthr_abi::debug;

struct Symbol<'a> {
    name: &'a str,
    address: u64,
    bytes: u64,
}

/// Withdraws the names when it is dropped.
pub struct Announcement {
    _gdb: Option<gdb::Registration>,
}

pub fn announce(image: &KernelImage, base: usize) -> Announcement {
    let symbols = image.kernels.iter().map(|kernel| Symbol {
        name: &kernel.info.name,
        address: base as u64 + u64::from(kernel.entry),
        bytes: kernel.code_bytes.into(),
    });
    let symbols: Vec<Symbol> = symbols.collect();
    #[cfg(target_os = "linux")]
    perf::add_to_map(&symbols);
    let code = base as u64..(base + image.code.len()) as u64;
    Announcement { _gdb: gdb::Registration::new(code, &symbols, debug::find(&image.code)) }
}
