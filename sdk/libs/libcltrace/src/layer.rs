//! The same hook as an OpenCL layer, which is how Khronos's loader and ocl-icd load it.

use crate::opencl::{HOOK, attach};
use coprthr_opencl_calls::driver::{Callback, Table};
use coprthr_opencl_calls::signature::{Signature, Word};
use coprthr_opencl_calls::{hook, info, pointer_calls, signature, status_calls};
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::mem::offset_of;
use std::sync::OnceLock;

/// A dispatch table, as addresses. The loader fills what a layer leaves 0.
type Entries = [usize; size_of::<Table>() / size_of::<usize>()];

/// The next layer's, or the loader's own.
static TARGET: OnceLock<Entries> = OnceLock::new();

macro_rules! calls {
    ($group:ident: $($name:ident($($argument:ident: $type:ty),*) -> $result:ty $(, by $object:expr, $invalid:ident)?;)*) => {
        const $group: &[(usize, *const ())] = &[$({
            const SIGNATURE: Signature = signature!($name($($argument: $type),*) -> $result);
            const ENTRY: usize = offset_of!(Table, $name) / size_of::<usize>();
            type Words = [u64; SIGNATURE.parameters.len()];
            type Function = unsafe extern "system" fn($($type),*) -> $result;

            unsafe extern "system" fn traced($($argument: $type),*) -> $result {
                // SAFETY: OpenCL's contract. This is installed only where the target has the function.
                unsafe {
                    let next = std::mem::transmute::<usize, Function>(TARGET.wait()[ENTRY]);
                    let pass_on = |[$($argument),*]: Words| next($(Word::from_word($argument)),*).to_word();
                    let call = |words: &[u64]| {
                        SIGNATURE.status_place().call(std::array::from_fn(|index| words[index]), pass_on)
                    };
                    Word::from_word(around(&SIGNATURE, &mut [$($argument.to_word()),*], &call))
                }
            }
            (ENTRY, traced as *const ())
        }),*];
    };
}

coprthr_opencl_calls::every_call!();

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
    own: *mut *const Entries,
) -> cl_int {
    if target.is_null() || own_count.is_null() || own.is_null() {
        return CL_INVALID_VALUE;
    }
    let mut entries: Entries = [0; _];
    let count = entries.len().min(count as usize);
    // SAFETY: the loader's table has that many entries.
    entries[..count].copy_from_slice(unsafe { std::slice::from_raw_parts(target, count) });
    // The functions have no room for a second loader's table.
    if TARGET.set(entries).is_err() {
        return CL_INVALID_OPERATION;
    }
    if attach() {
        for &(entry, function) in [STATUS_CALLS, POINTER_CALLS, SPECIAL_CALLS].into_iter().flatten()
        {
            if entries[entry] != 0 {
                entries[entry] = function as usize;
            }
        }
    }
    // SAFETY: both were checked above.
    unsafe {
        own_count.write(count as cl_uint);
        own.write(Box::into_raw(Box::new(entries)));
    }
    CL_SUCCESS
}
