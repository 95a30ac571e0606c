//! Kernels' names. They are noted when a kernel is made, so showing a bad handle touches nothing.

use crate::lock;
use crate::record::Record;
use coprthr_ocl_common::forward;
use coprthr_ocl_common::signature::Word;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::Mutex;

static NAMES: Mutex<BTreeMap<u64, String>> = Mutex::new(BTreeMap::new());

pub fn name(kernel: u64) -> Option<String> {
    lock(&NAMES).get(&kernel).cloned()
}

/// # Safety
/// The call has just succeeded with this result.
pub unsafe fn learn(record: &Record, result: u64) {
    let signature = record.function.signature;
    // SAFETY: the caller's promise. The call fills the list with all of the program's kernels.
    unsafe {
        if signature.is("clCreateKernel") || signature.is("clCloneKernel") {
            note(Word::from_word(result));
        } else if let (Some(program), Some(list @ 1..)) =
            (record.word("program"), record.word("kernels"))
        {
            let program = cl_program::from_word(program);
            let (mut count, none) = (0, std::ptr::null_mut());
            let (room, counted) = (0, &raw mut count);
            let _ = forward!(program, CL_INVALID_PROGRAM, clCreateKernelsInProgram(program: cl_program, room: cl_uint, none: *mut cl_kernel, counted: *mut cl_uint) -> cl_int);
            let list = <*const cl_kernel>::from_word(list);
            (0..count as usize).for_each(|index| note(*list.add(index)));
        }
    }
}

/// # Safety
/// `kernel` is a kernel.
unsafe fn note(kernel: cl_kernel) {
    let mut name = [0u8; 1024];
    let (what, room, value, size) =
        (CL_KERNEL_FUNCTION_NAME, name.len() - 1, name.as_mut_ptr(), std::ptr::null_mut());
    // SAFETY: the caller's promise.
    let _ = unsafe {
        forward!(kernel, CL_INVALID_KERNEL, clGetKernelInfo(kernel: cl_kernel, what: cl_uint, room: usize, value: *mut u8, size: *mut usize) -> cl_int)
    };
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    lock(&NAMES).insert(kernel.to_word(), name.to_string_lossy().into());
}
