//! The import behind a kernel's `printf`.

use coprthr_support::printf::PrintfSink;
use std::ffi::{CStr, c_char, c_void};

kernel_callable! {
    pub unsafe fn printf(sink: *mut c_void, text: *const c_char, cells: *const u64, count: usize) -> i32 {
        // SAFETY: the contract of `PRINTF_IMPORT`.
        let (sink, text, cells) = unsafe {
            let cells = if count == 0 { &[] } else { std::slice::from_raw_parts(cells, count) };
            (sink.cast::<PrintfSink>().as_ref(), CStr::from_ptr(text).to_bytes(), cells)
        };
        // SAFETY: a `%s` argument is a string literal.
        let string_at = |address: u64| Some(unsafe { CStr::from_ptr(address as usize as _) }.to_bytes().into());
        let standard = PrintfSink::stdout();
        let sink = sink.unwrap_or(&standard);
        let printed = sink.print(text, cells, &string_at);
        // The kernel's next step may crash or hang, which is when its words matter most.
        sink.flush();
        printed.map_or(-1, |()| 0)
    }
}
