//! The OpenCL calls that STDCL makes. They are left undefined, so that whoever links the
//! library chooses the loader, and a program's own OpenCL calls go to the same one.

use opencl_sys::*;
use std::ffi::{c_char, c_void};

type Origin = *const [usize; 3];
type Region = *const [usize; 3];
/// A callback or its data. STDCL passes none.
type Unused = *const c_void;

#[rustfmt::skip]
unsafe extern "system" {
    pub fn clGetPlatformIDs(room: cl_uint, list: *mut cl_platform_id, count: *mut cl_uint) -> cl_int;
    pub fn clGetPlatformInfo(of: cl_platform_id, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    pub fn clGetDeviceIDs(of: cl_platform_id, kind: cl_device_type, room: cl_uint, list: *mut cl_device_id, count: *mut cl_uint) -> cl_int;
    pub fn clGetDeviceInfo(of: cl_device_id, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;

    pub fn clCreateContext(properties: *const cl_context_properties, count: cl_uint, devices: *const cl_device_id, notify: Unused, data: Unused, status: *mut cl_int) -> cl_context;
    pub fn clCreateContextFromType(properties: *const cl_context_properties, kind: cl_device_type, notify: Unused, data: Unused, status: *mut cl_int) -> cl_context;
    pub fn clGetContextInfo(of: cl_context, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    pub fn clRetainContext(context: cl_context) -> cl_int;
    pub fn clReleaseContext(context: cl_context) -> cl_int;
    pub fn clCreateCommandQueue(context: cl_context, device: cl_device_id, properties: cl_command_queue_properties, status: *mut cl_int) -> cl_command_queue;
    pub fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int;
    pub fn clFlush(queue: cl_command_queue) -> cl_int;
    pub fn clFinish(queue: cl_command_queue) -> cl_int;
    pub fn clWaitForEvents(count: cl_uint, events: *const cl_event) -> cl_int;
    pub fn clRetainEvent(event: cl_event) -> cl_int;
    pub fn clReleaseEvent(event: cl_event) -> cl_int;

    pub fn clCreateProgramWithSource(context: cl_context, count: cl_uint, texts: *const *const u8, sizes: *const usize, status: *mut cl_int) -> cl_program;
    pub fn clCreateProgramWithBinary(context: cl_context, count: cl_uint, devices: *const cl_device_id, sizes: *const usize, binaries: *const *const u8, statuses: *mut cl_int, status: *mut cl_int) -> cl_program;
    pub fn clBuildProgram(program: cl_program, count: cl_uint, devices: *const cl_device_id, options: *const c_char, notify: Unused, data: Unused) -> cl_int;
    pub fn clGetProgramInfo(of: cl_program, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    pub fn clGetProgramBuildInfo(of: cl_program, device: cl_device_id, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    pub fn clReleaseProgram(program: cl_program) -> cl_int;
    pub fn clCreateKernel(program: cl_program, name: *const c_char, status: *mut cl_int) -> cl_kernel;
    pub fn clCreateKernelsInProgram(program: cl_program, room: cl_uint, list: *mut cl_kernel, count: *mut cl_uint) -> cl_int;
    pub fn clGetKernelInfo(of: cl_kernel, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    pub fn clSetKernelArg(kernel: cl_kernel, index: cl_uint, size: usize, value: *const c_void) -> cl_int;
    pub fn clReleaseKernel(kernel: cl_kernel) -> cl_int;
    pub fn clEnqueueNDRangeKernel(queue: cl_command_queue, kernel: cl_kernel, dimensions: cl_uint, offset: *const usize, global: *const usize, local: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;

    pub fn clCreateBuffer(context: cl_context, flags: cl_mem_flags, size: usize, host: *mut u8, status: *mut cl_int) -> cl_mem;
    pub fn clCreateSubBuffer(of: cl_mem, flags: cl_mem_flags, kind: cl_buffer_create_type, region: *const c_void, status: *mut cl_int) -> cl_mem;
    pub fn clCreateImage2D(context: cl_context, flags: cl_mem_flags, format: *const cl_image_format, width: usize, height: usize, row_pitch: usize, host: *mut u8, status: *mut cl_int) -> cl_mem;
    pub fn clCreateImage3D(context: cl_context, flags: cl_mem_flags, format: *const cl_image_format, width: usize, height: usize, depth: usize, row_pitch: usize, slice_pitch: usize, host: *mut u8, status: *mut cl_int) -> cl_mem;
    pub fn clReleaseMemObject(memory: cl_mem) -> cl_int;
    pub fn clEnqueueReadBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool, offset: usize, size: usize, host: *mut u8, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    pub fn clEnqueueWriteBuffer(queue: cl_command_queue, buffer: cl_mem, blocking: cl_bool, offset: usize, size: usize, host: *mut u8, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    pub fn clEnqueueReadImage(queue: cl_command_queue, image: cl_mem, blocking: cl_bool, origin: Origin, region: Region, row_pitch: usize, slice_pitch: usize, host: *mut u8, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    pub fn clEnqueueWriteImage(queue: cl_command_queue, image: cl_mem, blocking: cl_bool, origin: Origin, region: Region, row_pitch: usize, slice_pitch: usize, host: *mut u8, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    pub fn clEnqueueCopyBuffer(queue: cl_command_queue, from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    pub fn clEnqueueCopyImage(queue: cl_command_queue, from: cl_mem, to: cl_mem, from_origin: Origin, to_origin: Origin, region: Region, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    pub fn clEnqueueCopyImageToBuffer(queue: cl_command_queue, from: cl_mem, to: cl_mem, origin: Origin, region: Region, offset: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    pub fn clEnqueueCopyBufferToImage(queue: cl_command_queue, from: cl_mem, to: cl_mem, offset: usize, origin: Origin, region: Region, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;

    // These are of OpenCL 1.2, and the others of 1.1.
    pub fn clGetKernelArgInfo(of: cl_kernel, index: cl_uint, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    pub fn clGetExtensionFunctionAddressForPlatform(of: cl_platform_id, name: *const c_char) -> *mut c_void;
}

/// `clSetKernelArgBufferOffsetCOPRTHR`, which a platform may offer.
pub type SetBufferOffset = unsafe extern "system" fn(cl_kernel, cl_uint, cl_mem, usize) -> cl_int;

#[cfg(feature = "clgl")]
#[rustfmt::skip]
unsafe extern "system" {
    pub fn clCreateFromGLBuffer(context: cl_context, flags: cl_mem_flags, object: u32, status: *mut cl_int) -> cl_mem;
    pub fn clCreateFromGLRenderbuffer(context: cl_context, flags: cl_mem_flags, object: u32, status: *mut cl_int) -> cl_mem;
    pub fn clCreateFromGLTexture2D(context: cl_context, flags: cl_mem_flags, target: u32, level: i32, object: u32, status: *mut cl_int) -> cl_mem;
    pub fn clCreateFromGLTexture3D(context: cl_context, flags: cl_mem_flags, target: u32, level: i32, object: u32, status: *mut cl_int) -> cl_mem;
    pub fn clEnqueueAcquireGLObjects(queue: cl_command_queue, count: cl_uint, objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
    pub fn clEnqueueReleaseGLObjects(queue: cl_command_queue, count: cl_uint, objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
}
