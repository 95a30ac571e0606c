//! What the Fortran module binds where C has a macro or another result type. With these here the
//! module holds no code, and libstdcl needs no Fortran run-time library.

use crate::context::Cp;
use crate::errors::attempt;
use crate::{launch, memory};
use opencl_sys::cl_kernel;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr;
use stdcl::{Error, Range};

macro_rules! setters {
    ($($name:ident: $type:ty, $kind:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(cp: Cp<'_>, kernel: cl_kernel, index: c_uint, value: $type) -> c_int {
            // SAFETY: the value has the stated size.
            unsafe { launch::__stdcl_arg_pass(cp, kernel, index, size_of::<$type>(), (&raw const value).cast(), launch::$kind) }
        }
    )*};
}

setters! {
    __stdcl_f_arg_int: i32, SIGNED;
    __stdcl_f_arg_long: i64, SIGNED;
    __stdcl_f_arg_float: f32, REAL;
    __stdcl_f_arg_double: f64, REAL;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_f_arg_global(
    cp: Cp<'_>,
    kernel: cl_kernel,
    index: c_uint,
    pointer: *const c_void,
) -> c_int {
    // SAFETY: the header's contract.
    let offset = unsafe { launch::clarg_set_global(cp, kernel, index, pointer) }.cast_signed();
    let too_far = |_| Error::invalid(format!("the offset {offset} is too large for a C_INT"));
    attempt("clarg_set_global", || offset.try_into().map_err(too_far)).unwrap_or(-1)
}

/// Fortran programs take the status of these two as a `C_PTR`, which is null on success.
#[unsafe(no_mangle)]
extern "C" fn __stdcl_f_attach(cp: Cp<'_>, pointer: *mut c_void) -> *const c_void {
    ptr::without_provenance(memory::clmattach(cp, pointer) as usize)
}

#[unsafe(no_mangle)]
extern "C" fn __stdcl_f_detach(pointer: *mut c_void) -> *const c_void {
    ptr::without_provenance(memory::clmdetach(pointer) as usize)
}

macro_rules! ranges {
    ($($name:ident: $([$offset:ident $global:ident $local:ident])*,)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($offset: c_int, $global: c_int, $local: c_int),*) -> Range {
            Range::new([$([$offset as usize, $global as usize, $local as usize]),*])
        }
    )*};
}

ranges! {
    __stdcl_f_range1: [offset0 global0 local0],
    __stdcl_f_range2: [offset0 global0 local0] [offset1 global1 local1],
    __stdcl_f_range3: [offset0 global0 local0] [offset1 global1 local1] [offset2 global2 local2],
}
