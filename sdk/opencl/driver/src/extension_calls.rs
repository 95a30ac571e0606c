//! The calls of extensions, which have no place in the dispatch table. Programs ask for them by name.

use crate::enqueue::unified::*;
use crate::ffi::Mirrors;
use crate::kernel::clSetKernelArgBufferOffsetCOPRTHR;
use crate::memory::{device_address::clSetKernelArgDevicePointerEXT, unified::*};
use coprthr_opencl_calls::types::*;

macro_rules! by_name {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        /// Null if there is no such call.
        pub fn address(name: &[u8]) -> *mut c_void {
            $(if name == stringify!($name).as_bytes() {
                unsafe extern "C" fn entry($($argument: $type),*) -> $result {
                    // SAFETY: the C caller keeps the extension's contract, which is what the
                    // driver's types for the arguments stand for.
                    unsafe { $name($(Mirrors::from_c($argument)),*) }.into_c()
                }
                return entry as *mut c_void;
            })*
            std::ptr::null_mut()
        }
    };
}

by_name! {
    clSetKernelArgBufferOffsetCOPRTHR(kernel: cl_kernel, index: cl_uint, buffer: cl_mem, offset: usize) -> cl_int;
    clSetKernelArgDevicePointerEXT(kernel: cl_kernel, index: cl_uint, address: cl_mem_device_address_ext) -> cl_int;

    clHostMemAllocINTEL(context: cl_context, properties: *const cl_mem_properties_intel, size: usize, alignment: cl_uint, code: *mut cl_int) -> *mut c_void;
    clDeviceMemAllocINTEL(context: cl_context, device: cl_device_id, properties: *const cl_mem_properties_intel, size: usize, alignment: cl_uint, code: *mut cl_int) -> *mut c_void;
    clSharedMemAllocINTEL(context: cl_context, device: cl_device_id, properties: *const cl_mem_properties_intel, size: usize, alignment: cl_uint, code: *mut cl_int) -> *mut c_void;
    clMemFreeINTEL(context: cl_context, ptr: *mut c_void) -> cl_int;
    clMemBlockingFreeINTEL(context: cl_context, ptr: *mut c_void) -> cl_int;
    clGetMemAllocInfoINTEL(context: cl_context, ptr: *const c_void, what: cl_mem_info_intel, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
    clSetKernelArgMemPointerINTEL(kernel: cl_kernel, index: cl_uint, ptr: *const c_void) -> cl_int;
    clEnqueueMemcpyINTEL(queue: cl_command_queue, blocking: cl_bool, to: *mut c_void, from: *const c_void, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    clEnqueueMemFillINTEL(queue: cl_command_queue, to: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    clEnqueueMemsetINTEL(queue: cl_command_queue, to: *mut c_void, byte: cl_int, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    clEnqueueMigrateMemINTEL(queue: cl_command_queue, ptr: *const c_void, size: usize, flags: cl_mem_migration_flags, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    clEnqueueMemAdviseINTEL(queue: cl_command_queue, ptr: *const c_void, size: usize, advice: cl_mem_advice_intel, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
}
