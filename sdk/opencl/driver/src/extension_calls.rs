//! The calls of extensions, which have no place in the dispatch table. Programs ask for them by name.

use crate::command_buffer::{dispatch::*, update::*, *};
use crate::enqueue::{buffer::*, image::*, marker::*, replay::*, svm::*, unified::*};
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

    clCreateCommandBufferKHR(count: cl_uint, queues: *const cl_command_queue, properties: *const cl_command_buffer_properties_khr, code: *mut cl_int) -> cl_command_buffer_khr;
    clRetainCommandBufferKHR(buffer: cl_command_buffer_khr) -> cl_int;
    clReleaseCommandBufferKHR(buffer: cl_command_buffer_khr) -> cl_int;
    clFinalizeCommandBufferKHR(buffer: cl_command_buffer_khr) -> cl_int;
    clEnqueueCommandBufferKHR(count: cl_uint, queues: *mut cl_command_queue, buffer: cl_command_buffer_khr, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    clGetCommandBufferInfoKHR(buffer: cl_command_buffer_khr, what: cl_command_buffer_info_khr, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
    clCommandBarrierWithWaitListKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandCopyBufferKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_buffer: cl_mem, dst_buffer: cl_mem, src_offset: usize, dst_offset: usize, size: usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandCopyBufferRectKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_buffer: cl_mem, dst_buffer: cl_mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, src_row_pitch: usize, src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandCopyBufferToImageKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_buffer: cl_mem, dst_image: cl_mem, src_offset: usize, dst_origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandCopyImageKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_image: cl_mem, dst_image: cl_mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandCopyImageToBufferKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_image: cl_mem, dst_buffer: cl_mem, src_origin: *const usize, region: *const usize, dst_offset: usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandFillBufferKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, dst_buffer: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandFillImageKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, image: cl_mem, fill_color: *const c_void, origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandNDRangeKernelKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize, local_work_size: *const usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandSVMMemcpyKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, dst_ptr: *mut c_void, src_ptr: *const c_void, size: usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clCommandSVMMemFillKHR(buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, svm_ptr: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize, waits: cl_uint, after: *const cl_sync_point_khr, point: *mut cl_sync_point_khr, handle: *mut cl_mutable_command_khr) -> cl_int;
    clUpdateMutableCommandsKHR(buffer: cl_command_buffer_khr, count: cl_uint, types: *const cl_command_buffer_update_type_khr, configs: *mut *const c_void) -> cl_int;
    clGetMutableCommandInfoKHR(command: cl_mutable_command_khr, what: cl_mutable_command_info_khr, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
}
