//! Which of the driver's types may stand for which of C's, so that the compiler can check each
//! entry point against OpenCL's signature for it.

use super::{
    Address, Handle, In, InArray, Kind, Out, OutArray, RawHandle, Terminated, Text, UserData,
};
use opencl_sys::cl_buffer_region;
use std::ffi::{c_char, c_void};

/// # Safety
/// `Self` has the layout of `C` and is passed as it is, and each of its values is one of `C`'s.
pub unsafe trait Mirrors<C>: Sized {
    /// # Safety
    /// The value is what OpenCL asks of callers, which is the promise that `Self` stands for.
    #[inline(always)]
    unsafe fn from_c(value: C) -> Self {
        const { assert!(size_of::<C>() == size_of::<Self>()) };
        // SAFETY: the caller's promise, and the implementer's.
        unsafe { std::mem::transmute_copy(&value) }
    }

    #[inline(always)]
    fn into_c(self) -> C {
        // SAFETY: the implementer's promise.
        unsafe { std::mem::transmute_copy(&self) }
    }
}

macro_rules! mirrors {
    ($([$($generics:tt)*] $own:ty => $c:ty;)*) => {$(
        // SAFETY: each is the type itself, a transparent wrapper, or a pointer for a pointer.
        unsafe impl<$($generics)*> Mirrors<$c> for $own {}
    )*};
}

mirrors! {
    [T] T => T;
    [] u8 => i8;
    [T: Kind] Handle<T> => *mut c_void;
    [T: Kind] RawHandle<T> => *mut c_void;
    [] Address => *mut c_void;
    [] Address => *const c_void;
    [] UserData => *mut c_void;
    [C, T: Mirrors<C>] In<T> => *const C;
    [C, T: Mirrors<C>] InArray<T> => *const C;
    [C, T: Mirrors<C>] InArray<T> => *mut C;
    [C, T: Mirrors<C>] Out<T> => *mut C;
    [C, T: Mirrors<C>] OutArray<T> => *mut C;
    [T, const STRIDE: usize] Terminated<T, STRIDE> => *const T;
    [] Text => *const c_char;
    [] InArray<u8> => *const c_void;
    [] InArray<u8> => *mut c_void;
    [] OutArray<u8> => *mut c_void;
    [] InArray<u32> => *const c_void;
    [] InArray<usize> => *const c_void;
    [] InArray<usize> => *mut *const c_void;
    [] In<cl_buffer_region> => *const c_void;
    [] In<[usize; 3]> => *const usize;
    [] *mut Address => *mut *mut c_void;
}

macro_rules! callbacks {
    ($($($own:ident $c:ident),*;)*) => {mirrors! {$(
        [$($c, $own: Mirrors<$c>),*] Option<extern "C" fn($($own),*)> => Option<unsafe extern "C" fn($($c),*)>;
    )*}};
}

callbacks! {
    T0 C0;
    T0 C0, T1 C1;
    T0 C0, T1 C1, T2 C2;
    T0 C0, T1 C1, T2 C2, T3 C3;
}
