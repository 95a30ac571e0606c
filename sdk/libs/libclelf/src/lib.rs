//! libclelf: what `clnm` shows, for C programs. See `include/clelf.h`.

use coprthr_clelf::container::{self, Error};
use coprthr_support::clmesg;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

const CLELF_FOREIGN: c_int = -1;
const CLELF_DAMAGED: c_int = -2;

#[repr(C)]
enum Kind {
    Binary = 1,
    Kernel,
    Source,
}

#[repr(C)]
struct Entry {
    kind: Kind,
    file: *const c_char,
    name: *const c_char,
    data: *const u8,
    size: usize,
}

type Visitor = unsafe extern "C" fn(*const Entry, *mut c_void);

#[unsafe(no_mangle)]
unsafe extern "C" fn clelf_list(
    image: *const u8,
    size: usize,
    visit: Option<Visitor>,
    user: *mut c_void,
) -> c_int {
    if image.is_null() {
        return CLELF_FOREIGN;
    }
    // SAFETY: the caller gives `size` readable bytes.
    let programs = match container::read(unsafe { std::slice::from_raw_parts(image, size) }) {
        Ok(contents) => contents.map(|contents| contents.bundle.programs).unwrap_or_default(),
        Err(error) => {
            clmesg!(Error, "clelf_list: {error}");
            return if error == Error::Foreign { CLELF_FOREIGN } else { CLELF_DAMAGED };
        }
    };
    let mut count = 0;
    for program in &programs {
        let mut report = |kind, name: &str, data: Option<&[u8]>| {
            let [file, name] =
                [&program.name, name].map(|text| CString::new(text).unwrap_or_default());
            let (data, size) = data.map_or((ptr::null(), 0), |data| (data.as_ptr(), data.len()));
            let entry = Entry { kind, file: file.as_ptr(), name: name.as_ptr(), data, size };
            if let Some(visit) = visit {
                // SAFETY: the caller's function takes an entry that is valid during the call.
                unsafe { visit(&entry, user) };
            }
            count += 1;
        };
        program
            .binaries
            .iter()
            .for_each(|binary| report(Kind::Binary, &binary.tag(), Some(&binary.code)));
        program.kernels.iter().for_each(|kernel| report(Kind::Kernel, kernel, None));
        program.source.iter().for_each(|source| report(Kind::Source, "<generic>", Some(source)));
    }
    count
}
