//! The `clGet...Info` protocol. A query only names its answer and the C type that it has.

use super::{ClError, ClResult, Out, guarded};
use opencl_sys::*;

pub struct Info(Vec<u8>);

/// Where an answer goes: the room, the place, and the place for its size.
pub type InfoOut = (usize, Out<u8>, Out<usize>);

pub fn answer((room, place, size): InfoOut, query: impl FnOnce() -> ClResult<Info>) -> cl_int {
    let Info(bytes) = match guarded(query) {
        Ok(info) => info,
        Err(code) => return code,
    };
    super::status(|| {
        ensure!(
            place.is_null() || room >= bytes.len(),
            CL_INVALID_VALUE,
            "the answer needs {} bytes, not {room}",
            bytes.len()
        );
        place.set_all(&bytes);
        size.set(bytes.len());
        Ok(())
    })
}

/// `T` is a C type without padding.
pub fn value<T: Copy>(value: T) -> Info {
    list(&[value])
}

pub fn list<T: Copy>(values: &[T]) -> Info {
    // SAFETY: integers, pointers and structures of them without padding are all initialised bytes.
    Info(
        unsafe { std::slice::from_raw_parts(values.as_ptr().cast::<u8>(), size_of_val(values)) }
            .to_vec(),
    )
}

pub fn text(text: impl AsRef<[u8]>) -> Info {
    Info([text.as_ref(), &[0]].concat())
}

pub fn named_version(name: &str, version: cl_version) -> cl_name_version {
    let mut named = cl_name_version { version, name: [0; CL_NAME_VERSION_MAX_NAME_SIZE] };
    for (place, byte) in
        named.name[..CL_NAME_VERSION_MAX_NAME_SIZE - 1].iter_mut().zip(name.bytes())
    {
        *place = byte as _;
    }
    named
}

pub fn unknown_query(name: cl_uint) -> ClError {
    error!(CL_INVALID_VALUE, "{name:#x} is not a query of this call")
}
