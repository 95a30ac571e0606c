//! The exported functions: hooks, then counters, then the driver.

// Each asks of its caller what OpenCL's specification does.
#![allow(clippy::missing_safety_doc)]

use crate::special;
use coprthr_opencl_calls::signature::{Signature, Word};
use coprthr_opencl_calls::types::*;
use coprthr_opencl_calls::{every_call, forward, signature};

/// The call itself, or the status that says why it reached no driver.
macro_rules! routed {
    (platform $name:ident $arguments:tt) => { special::$name $arguments };
    (list $name:ident $arguments:tt) => { special::$name $arguments };
    ($by_object:ident $name:ident($object:ident $(, $rest:ident)*)) => {
        forward!($object, const { SIGNATURE.invalid_object() }, $name($object $(, $rest)*))
    };
}

macro_rules! entry_points {
    ($($route:ident $version:literal $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)* @$($rest:tt)*) => {
        pub fn address_of(name: &str) -> Option<*mut c_void> {
            match name {
                $(stringify!($name) => Some($name as *mut c_void),)*
                _ => None,
            }
        }

        $(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            const SIGNATURE: Signature = signature!($name($($argument: $type),*) -> $result);
            type Words = [u64; SIGNATURE.parameters.len()];

            #[inline(always)]
            unsafe fn plain(words: Words) -> (u64, cl_int) {
                // SAFETY: OpenCL's contract: a handle is null or an object of some driver.
                unsafe {
                    let place = const { SIGNATURE.status_place() };
                    place.call(words, |words: Words| {
                        let [$($argument),*] = words;
                        $(let $argument = <$type>::from_word($argument);)*
                        routed!($route $name($($argument),*))
                            .map_or_else(|status| place.refuse(&words, status), Word::to_word)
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
        )*
    };
}

every_call!(entry_points);
