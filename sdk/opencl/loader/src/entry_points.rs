//! The exported functions: hooks, then counters, then the driver.

// Each asks of its caller what OpenCL's specification does.
#![allow(clippy::missing_safety_doc)]

use crate::special::{self, fail};
use coprthr_opencl_calls::driver::Callback;
use coprthr_opencl_calls::signature::{Signature, Word};
use coprthr_opencl_calls::{forward, pointer_calls, signature, status_calls};
use opencl_sys::*;
use std::ffi::{c_char, c_void};

/// The call itself. A row without `by` has a function of its name in [`special`].
macro_rules! body {
    ($group:ident $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {
        special::$name($($argument),*)
    };
    ($group:ident $name:ident($($argument:ident: $type:ty),*) -> $result:ty, by $object:expr, $invalid:ident) => {
        forward!($object, $invalid, $name($($argument: $type),*) -> $result)
            .unwrap_or_else(|status| refusal!($group, status, $($argument)*))
    };
}

macro_rules! refusal {
    (STATUS_CALLS, $status:ident, $($argument:ident)*) => { $status };
    (POINTER_CALLS, $status:ident, $errcode_ret:ident) => { fail($status, $errcode_ret) };
    (POINTER_CALLS, $status:ident, $first:ident $($rest:ident)+) => { refusal!(POINTER_CALLS, $status, $($rest)+) };
}

macro_rules! calls {
    ($group:ident: $($name:ident($($argument:ident: $type:ty),*) -> $result:ty $(, by $object:expr, $invalid:ident)?;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "system" fn $name($($argument: $type),*) -> $result {
            const SIGNATURE: Signature = signature!($name($($argument: $type),*) -> $result);
            type Words = [u64; SIGNATURE.parameters.len()];

            #[inline(always)]
            unsafe fn plain(words: Words) -> (u64, cl_int) {
                // SAFETY: OpenCL's contract: a handle is null or an object of some driver.
                unsafe {
                    const { SIGNATURE.status_place() }.call(words, |[$($argument),*]: Words| {
                        $(let $argument = <$type>::from_word($argument);)*
                        body!($group $name($($argument: $type),*) -> $result $(, by $object, $invalid)?).to_word()
                    })
                }
            }

            #[inline(always)]
            unsafe fn counted(words: Words) -> (u64, cl_int) {
                // SAFETY: as above.
                unsafe {
                    #[cfg(target_os = "linux")]
                    return const { crate::monitor::Role::of(&SIGNATURE) }.count(&words, || plain(words));
                    #[cfg(not(target_os = "linux"))]
                    return plain(words);
                }
            }

            // SAFETY: as above; hooks keep to the same contract.
            Word::from_word(unsafe {
                if crate::hooks::may_exist() {
                    let call = |words: &[u64]| counted(std::array::from_fn(|index| words[index]));
                    return Word::from_word(crate::hooks::around(&SIGNATURE, &mut [$($argument.to_word()),*], &call));
                }
                counted([$($argument.to_word()),*]).0
            })
        }
    )*};
}

coprthr_opencl_calls::every_call!();
