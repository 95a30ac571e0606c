//! The `clGet...Info` protocol. A query only names its answer and the C type that it has.

use super::{Address, ClError, ClResult, Kind, Out, OutArray, RawHandle, Room, status};
use opencl_sys::*;

pub struct Info(Vec<u8>);

/// A C type that an answer may have.
///
/// # Safety
/// It has no padding.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: each is an integer, a pointer, or a structure of integers without gaps.
        unsafe impl Plain for $type {}
    )*};
}

plain!(u8, i32, u32, u64, isize, usize, Address, OutArray<u8>, cl_image_format, cl_name_version);
// SAFETY: it is a pointer.
unsafe impl<T: Kind> Plain for RawHandle<T> {}

/// Makes entry points of queries, by adding the three parameters that all such calls end with.
macro_rules! queries {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) -> ClResult<Info> $body:block)*) => {$(
        pub unsafe fn $name($($parameter: $type,)* room: usize, place: OutArray<u8>, size: Out<usize>) -> cl_int {
            // SAFETY: the call's contract.
            answer(unsafe { place.with_room(room) }, size, || $body)
        }
    )*};
}

pub fn answer(place: Room<u8>, size: Out<usize>, query: impl FnOnce() -> ClResult<Info>) -> cl_int {
    let Info(bytes) = match super::guarded(query) {
        Ok(info) => info,
        Err(code) => return code,
    };
    status(|| {
        let (needed, room) = (bytes.len(), place.capacity());
        ensure!(needed <= room, CL_INVALID_VALUE, "the answer needs {needed} bytes, not {room}");
        place.fill(bytes);
        size.set(needed);
        Ok(())
    })
}

pub fn value<T: Plain>(value: T) -> Info {
    list(&[value])
}

pub fn list<T: Plain>(values: &[T]) -> Info {
    let start = values.as_ptr().cast::<u8>();
    // SAFETY: all their bytes are initialised.
    Info(unsafe { std::slice::from_raw_parts(start, size_of_val(values)) }.to_vec())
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
