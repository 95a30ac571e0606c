//! Kernels' names. They are noted when a kernel is made, so showing a bad handle touches nothing.

use crate::record::Record;
use coprthr_opencl_calls::signature::Word;
use coprthr_opencl_calls::{forward, query_name};
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::collections::BTreeMap;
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
            let mut count = 0;
            let _ = forward!(
                program,
                CL_INVALID_PROGRAM,
                clCreateKernelsInProgram(program, 0, std::ptr::null_mut(), &mut count)
            );
            let list = <*const cl_kernel>::from_word(list);
            (0..count as usize).for_each(|index| note(*list.add(index)));
        }
    }
}

/// # Safety
/// `kernel` is a kernel.
unsafe fn note(kernel: cl_kernel) {
    // SAFETY: the caller's promise.
    let name = unsafe { query_name!(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME)) };
    lock(&NAMES).insert(kernel.to_word(), name.unwrap_or_default());
}
