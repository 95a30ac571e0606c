//! The same hook as an OpenCL layer, which is how Khronos's loader and ocl-icd load it.

use crate::opencl::{HOOK, attach};
use coprthr_opencl_calls::driver::Table;
use coprthr_opencl_calls::signature::{Signature, Word};
use coprthr_opencl_calls::types::*;
use coprthr_opencl_calls::{every_call, hook, info, signature};
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use std::sync::OnceLock;

/// The next layer's, or the loader's own.
static TARGET: OnceLock<Table> = OnceLock::new();

macro_rules! traced_calls {
    ($($route:ident $version:literal $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)* @$($rest:tt)*) => {
        /// Puts a function of ours in each place that the table fills.
        fn trace_all(table: &mut Table) {$({
            const SIGNATURE: Signature = signature!($name($($argument: $type),*) -> $result);
            type Words = [u64; SIGNATURE.parameters.len()];

            unsafe extern "C" fn traced($($argument: $type),*) -> $result {
                let next = TARGET.wait().$name.expect("only what the target has is traced");
                // SAFETY: OpenCL's contract.
                unsafe {
                    let pass_on = |[$($argument),*]: Words| next($(Word::from_word($argument)),*).to_word();
                    let call = |words: &[u64]| {
                        SIGNATURE.status_place().call(std::array::from_fn(|index| words[index]), pass_on)
                    };
                    Word::from_word(around(&SIGNATURE, &mut [$($argument.to_word()),*], &call))
                }
            }
            table.$name = table.$name.and(Some(traced));
        })*}
    };
}

every_call!(traced_calls);

/// # Safety
/// As for [`hook::around`].
unsafe fn around(
    signature: &Signature,
    words: &mut [u64],
    call: &dyn Fn(&[u64]) -> (u64, i32),
) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        hook::around(&[HOOK], signature, words, |function, call, data| function(call, data), call)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetLayerInfo(
    what: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let answer: &[u8] = match what {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => b"cltrace\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: each is null or has its room.
    unsafe { info::answer(answer, room, value.cast(), size) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayer(
    count: cl_uint,
    target: *const usize,
    own_count: *mut cl_uint,
    own: *mut *const Table,
) -> cl_int {
    if target.is_null() || own_count.is_null() || own.is_null() {
        return CL_INVALID_VALUE;
    }
    let count = (size_of::<Table>() / size_of::<usize>()).min(count as usize);
    // SAFETY: a table of zeros is an empty one, and the loader's has that many entries.
    let mut entries = unsafe {
        let mut entries: Table = std::mem::zeroed();
        target.copy_to_nonoverlapping((&raw mut entries).cast(), count);
        entries
    };
    // The functions have no room for a second loader's table.
    if TARGET.set(entries).is_err() {
        return CL_INVALID_OPERATION;
    }
    if attach() {
        trace_all(&mut entries);
    }
    // SAFETY: both were checked above.
    unsafe {
        own_count.write(count as cl_uint);
        own.write(Box::into_raw(Box::new(entries)));
    }
    CL_SUCCESS
}
