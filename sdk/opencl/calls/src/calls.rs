//! The entry points of OpenCL 3.0, and of its GL, EGL and fission extensions, that only forward.

/// Hands the list to the caller's own `status_calls` and `pointer_calls`. A row also says which
/// object chooses the driver, and the status for a null one. `pointer_calls` omit `errcode_ret`.
#[macro_export]
#[rustfmt::skip]
macro_rules! forwarded_calls {
    () => {
        status_calls! {
            clBuildProgram(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, pfn_notify: Callback, user_data: *mut c_void) by program, CL_INVALID_PROGRAM;
            clCompileProgram(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, num_input_headers: cl_uint, input_headers: *const cl_program, header_include_names: *const *const c_char, pfn_notify: Callback, user_data: *mut c_void) by program, CL_INVALID_PROGRAM;
            clCreateKernelsInProgram(program: cl_program, num_kernels: cl_uint, kernels: *mut cl_kernel, num_kernels_ret: *mut cl_uint) by program, CL_INVALID_PROGRAM;
            clCreateSubDevices(in_device: cl_device_id, properties: *const cl_device_partition_property, num_devices: cl_uint, out_devices: *mut cl_device_id, num_devices_ret: *mut cl_uint) by in_device, CL_INVALID_DEVICE;
            clCreateSubDevicesEXT(in_device: cl_device_id, properties: *const cl_device_partition_property_ext, num_entries: cl_uint, out_devices: *mut cl_device_id, num_devices: *mut cl_uint) by in_device, CL_INVALID_DEVICE;
            clEnqueueAcquireEGLObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueAcquireGLObjects(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueBarrier(queue: cl_command_queue) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueBarrierWithWaitList(queue: cl_command_queue, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueCopyBuffer(queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem, src_offset: usize, dst_offset: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueCopyBufferRect(queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, src_row_pitch: usize, src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueCopyBufferToImage(queue: cl_command_queue, src_buffer: cl_mem, dst_image: cl_mem, src_offset: usize, dst_origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueCopyImage(queue: cl_command_queue, src_image: cl_mem, dst_image: cl_mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueCopyImageToBuffer(queue: cl_command_queue, src_image: cl_mem, dst_buffer: cl_mem, src_origin: *const usize, region: *const usize, dst_offset: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueFillBuffer(queue: cl_command_queue, buffer: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueFillImage(queue: cl_command_queue, image: cl_mem, fill_color: *const c_void, origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueMarkerWithWaitList(queue: cl_command_queue, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueMigrateMemObjects(queue: cl_command_queue, num_mem_objects: cl_uint, mem_objects: *const cl_mem, flags: cl_mem_migration_flags, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueNDRangeKernel(queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize, local_work_size: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueNativeKernel(queue: cl_command_queue, user_func: Callback, args: *mut c_void, cb_args: usize, num_mem_objects: cl_uint, mem_list: *const cl_mem, args_mem_loc: *const *const c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueReadBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool, offset: usize, size: usize, ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueReadBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool, buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueReadImage(queue: cl_command_queue, image: cl_mem, blocking_read: cl_bool, origin: *const usize, region: *const usize, row_pitch: usize, slice_pitch: usize, ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueReleaseEGLObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueReleaseGLObjects(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueSVMFree(queue: cl_command_queue, num_svm_pointers: cl_uint, svm_pointers: *mut *mut c_void, pfn_free_func: Callback, user_data: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueSVMMap(queue: cl_command_queue, blocking_map: cl_bool, flags: cl_map_flags, svm_ptr: *mut c_void, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueSVMMemFill(queue: cl_command_queue, svm_ptr: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueSVMMemcpy(queue: cl_command_queue, blocking_copy: cl_bool, dst_ptr: *mut c_void, src_ptr: *const c_void, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueSVMMigrateMem(queue: cl_command_queue, num_svm_pointers: cl_uint, svm_pointers: *const *const c_void, sizes: *const usize, flags: cl_mem_migration_flags, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueSVMUnmap(queue: cl_command_queue, svm_ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueTask(queue: cl_command_queue, kernel: cl_kernel, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueUnmapMemObject(queue: cl_command_queue, memobj: cl_mem, mapped_ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueWaitForEvents(queue: cl_command_queue, num_events: cl_uint, event_list: *const cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueWriteBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool, offset: usize, size: usize, ptr: *const c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueWriteBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool, buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *const c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueWriteImage(queue: cl_command_queue, image: cl_mem, blocking_write: cl_bool, origin: *const usize, region: *const usize, input_row_pitch: usize, input_slice_pitch: usize, ptr: *const c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clFinish(queue: cl_command_queue) by queue, CL_INVALID_COMMAND_QUEUE;
            clFlush(queue: cl_command_queue) by queue, CL_INVALID_COMMAND_QUEUE;
            clGetCommandQueueInfo(queue: cl_command_queue, what: cl_command_queue_info, room: usize, value: *mut c_void, size_ret: *mut usize) by queue, CL_INVALID_COMMAND_QUEUE;
            clGetContextInfo(context: cl_context, what: cl_context_info, room: usize, value: *mut c_void, size_ret: *mut usize) by context, CL_INVALID_CONTEXT;
            clGetDeviceAndHostTimer(device: cl_device_id, device_timestamp: *mut cl_ulong, host_timestamp: *mut cl_ulong) by device, CL_INVALID_DEVICE;
            clGetDeviceInfo(device: cl_device_id, what: cl_device_info, room: usize, value: *mut c_void, size_ret: *mut usize) by device, CL_INVALID_DEVICE;
            clGetEventInfo(event: cl_event, what: cl_event_info, room: usize, value: *mut c_void, size_ret: *mut usize) by event, CL_INVALID_EVENT;
            clGetEventProfilingInfo(event: cl_event, what: cl_profiling_info, room: usize, value: *mut c_void, size_ret: *mut usize) by event, CL_INVALID_EVENT;
            clGetGLObjectInfo(memobj: cl_mem, gl_object_type: *mut cl_gl_object_type, gl_object_name: *mut cl_GLuint) by memobj, CL_INVALID_MEM_OBJECT;
            clGetGLTextureInfo(memobj: cl_mem, what: cl_gl_texture_info, room: usize, value: *mut c_void, size_ret: *mut usize) by memobj, CL_INVALID_MEM_OBJECT;
            clGetHostTimer(device: cl_device_id, host_timestamp: *mut cl_ulong) by device, CL_INVALID_DEVICE;
            clGetImageInfo(image: cl_mem, what: cl_image_info, room: usize, value: *mut c_void, size_ret: *mut usize) by image, CL_INVALID_MEM_OBJECT;
            clGetKernelArgInfo(kernel: cl_kernel, arg_indx: cl_uint, what: cl_kernel_arg_info, room: usize, value: *mut c_void, size_ret: *mut usize) by kernel, CL_INVALID_KERNEL;
            clGetKernelInfo(kernel: cl_kernel, what: cl_kernel_info, room: usize, value: *mut c_void, size_ret: *mut usize) by kernel, CL_INVALID_KERNEL;
            clGetKernelSubGroupInfo(kernel: cl_kernel, device: cl_device_id, what: cl_kernel_sub_group_info, input_value_size: usize, input_value: *const c_void, room: usize, value: *mut c_void, size_ret: *mut usize) by kernel, CL_INVALID_KERNEL;
            clGetKernelSubGroupInfoKHR(in_kernel: cl_kernel, in_device: cl_device_id, what: cl_kernel_sub_group_info, input_value_size: usize, input_value: *const c_void, room: usize, value: *mut c_void, size_ret: *mut usize) by in_kernel, CL_INVALID_KERNEL;
            clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id, what: cl_kernel_work_group_info, room: usize, value: *mut c_void, size_ret: *mut usize) by kernel, CL_INVALID_KERNEL;
            clGetMemObjectInfo(memobj: cl_mem, what: cl_mem_info, room: usize, value: *mut c_void, size_ret: *mut usize) by memobj, CL_INVALID_MEM_OBJECT;
            clGetPipeInfo(pipe: cl_mem, what: cl_pipe_info, room: usize, value: *mut c_void, size_ret: *mut usize) by pipe, CL_INVALID_MEM_OBJECT;
            clGetProgramBuildInfo(program: cl_program, device: cl_device_id, what: cl_program_build_info, room: usize, value: *mut c_void, size_ret: *mut usize) by program, CL_INVALID_PROGRAM;
            clGetProgramInfo(program: cl_program, what: cl_program_info, room: usize, value: *mut c_void, size_ret: *mut usize) by program, CL_INVALID_PROGRAM;
            clGetSamplerInfo(sampler: cl_sampler, what: cl_sampler_info, room: usize, value: *mut c_void, size_ret: *mut usize) by sampler, CL_INVALID_SAMPLER;
            clGetSupportedImageFormats(context: cl_context, flags: cl_mem_flags, image_type: cl_mem_object_type, num_entries: cl_uint, image_formats: *mut cl_image_format, num_image_formats: *mut cl_uint) by context, CL_INVALID_CONTEXT;
            clReleaseCommandQueue(queue: cl_command_queue) by queue, CL_INVALID_COMMAND_QUEUE;
            clReleaseContext(context: cl_context) by context, CL_INVALID_CONTEXT;
            clReleaseDevice(device: cl_device_id) by device, CL_INVALID_DEVICE;
            clReleaseDeviceEXT(device: cl_device_id) by device, CL_INVALID_DEVICE;
            clReleaseEvent(event: cl_event) by event, CL_INVALID_EVENT;
            clReleaseKernel(kernel: cl_kernel) by kernel, CL_INVALID_KERNEL;
            clReleaseMemObject(memobj: cl_mem) by memobj, CL_INVALID_MEM_OBJECT;
            clReleaseProgram(program: cl_program) by program, CL_INVALID_PROGRAM;
            clReleaseSampler(sampler: cl_sampler) by sampler, CL_INVALID_SAMPLER;
            clRetainCommandQueue(queue: cl_command_queue) by queue, CL_INVALID_COMMAND_QUEUE;
            clRetainContext(context: cl_context) by context, CL_INVALID_CONTEXT;
            clRetainDevice(device: cl_device_id) by device, CL_INVALID_DEVICE;
            clRetainDeviceEXT(device: cl_device_id) by device, CL_INVALID_DEVICE;
            clRetainEvent(event: cl_event) by event, CL_INVALID_EVENT;
            clRetainKernel(kernel: cl_kernel) by kernel, CL_INVALID_KERNEL;
            clRetainMemObject(memobj: cl_mem) by memobj, CL_INVALID_MEM_OBJECT;
            clRetainProgram(program: cl_program) by program, CL_INVALID_PROGRAM;
            clRetainSampler(sampler: cl_sampler) by sampler, CL_INVALID_SAMPLER;
            clSetCommandQueueProperty(queue: cl_command_queue, properties: cl_command_queue_properties, enable: cl_bool, old_properties: *mut cl_command_queue_properties) by queue, CL_INVALID_COMMAND_QUEUE;
            clSetContextDestructorCallback(context: cl_context, pfn_notify: Callback, user_data: *mut c_void) by context, CL_INVALID_CONTEXT;
            clSetDefaultDeviceCommandQueue(context: cl_context, device: cl_device_id, queue: cl_command_queue) by context, CL_INVALID_CONTEXT;
            clSetEventCallback(event: cl_event, command_exec_callback_type: cl_int, pfn_notify: Callback, user_data: *mut c_void) by event, CL_INVALID_EVENT;
            clSetKernelArg(kernel: cl_kernel, arg_index: cl_uint, arg_size: usize, arg_value: *const c_void) by kernel, CL_INVALID_KERNEL;
            clSetKernelArgSVMPointer(kernel: cl_kernel, arg_index: cl_uint, arg_value: *const c_void) by kernel, CL_INVALID_KERNEL;
            clSetKernelExecInfo(kernel: cl_kernel, what: cl_kernel_exec_info, room: usize, value: *const c_void) by kernel, CL_INVALID_KERNEL;
            clSetMemObjectDestructorCallback(memobj: cl_mem, pfn_notify: Callback, user_data: *mut c_void) by memobj, CL_INVALID_MEM_OBJECT;
            clSetProgramReleaseCallback(program: cl_program, pfn_notify: Callback, user_data: *mut c_void) by program, CL_INVALID_PROGRAM;
            clSetProgramSpecializationConstant(program: cl_program, spec_id: cl_uint, spec_size: usize, spec_value: *const c_void) by program, CL_INVALID_PROGRAM;
            clSetUserEventStatus(event: cl_event, execution_status: cl_int) by event, CL_INVALID_EVENT;
            clUnloadPlatformCompiler(platform: cl_platform_id) by platform, CL_INVALID_PLATFORM;
        }

        pointer_calls! {
            clCloneKernel(source_kernel: cl_kernel) by source_kernel, CL_INVALID_KERNEL;
            clCreateBuffer(context: cl_context, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void) by context, CL_INVALID_CONTEXT;
            clCreateBufferWithProperties(context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void) by context, CL_INVALID_CONTEXT;
            clCreateCommandQueue(context: cl_context, device: cl_device_id, properties: cl_command_queue_properties) by context, CL_INVALID_CONTEXT;
            clCreateCommandQueueWithProperties(context: cl_context, device: cl_device_id, properties: *const cl_queue_properties) by context, CL_INVALID_CONTEXT;
            clCreateEventFromEGLSyncKHR(context: cl_context, sync: *mut c_void, display: *mut c_void) by context, CL_INVALID_CONTEXT;
            clCreateEventFromGLsyncKHR(context: cl_context, sync: *mut c_void) by context, CL_INVALID_CONTEXT;
            clCreateFromEGLImageKHR(context: cl_context, egldisplay: *mut c_void, eglimage: *mut c_void, flags: cl_mem_flags, properties: *const isize) by context, CL_INVALID_CONTEXT;
            clCreateFromGLBuffer(context: cl_context, flags: cl_mem_flags, bufobj: cl_GLuint) by context, CL_INVALID_CONTEXT;
            clCreateFromGLRenderbuffer(context: cl_context, flags: cl_mem_flags, renderbuffer: cl_GLuint) by context, CL_INVALID_CONTEXT;
            clCreateFromGLTexture(context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint) by context, CL_INVALID_CONTEXT;
            clCreateFromGLTexture2D(context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint) by context, CL_INVALID_CONTEXT;
            clCreateFromGLTexture3D(context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint) by context, CL_INVALID_CONTEXT;
            clCreateImage(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_desc: *const cl_image_desc, host_ptr: *mut c_void) by context, CL_INVALID_CONTEXT;
            clCreateImage2D(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_width: usize, image_height: usize, image_row_pitch: usize, host_ptr: *mut c_void) by context, CL_INVALID_CONTEXT;
            clCreateImage3D(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_width: usize, image_height: usize, image_depth: usize, image_row_pitch: usize, image_slice_pitch: usize, host_ptr: *mut c_void) by context, CL_INVALID_CONTEXT;
            clCreateImageWithProperties(context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags, image_format: *const cl_image_format, image_desc: *const cl_image_desc, host_ptr: *mut c_void) by context, CL_INVALID_CONTEXT;
            clCreateKernel(program: cl_program, kernel_name: *const c_char) by program, CL_INVALID_PROGRAM;
            clCreatePipe(context: cl_context, flags: cl_mem_flags, pipe_packet_size: cl_uint, pipe_max_packets: cl_uint, properties: *const cl_pipe_properties) by context, CL_INVALID_CONTEXT;
            clCreateProgramWithBinary(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, lengths: *const usize, binaries: *const *const u8, binary_status: *mut cl_int) by context, CL_INVALID_CONTEXT;
            clCreateProgramWithBuiltInKernels(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, kernel_names: *const c_char) by context, CL_INVALID_CONTEXT;
            clCreateProgramWithIL(context: cl_context, il: *const c_void, length: usize) by context, CL_INVALID_CONTEXT;
            clCreateProgramWithSource(context: cl_context, count: cl_uint, strings: *const *const c_char, lengths: *const usize) by context, CL_INVALID_CONTEXT;
            clCreateSampler(context: cl_context, normalized_coords: cl_bool, addressing_mode: cl_addressing_mode, filter_mode: cl_filter_mode) by context, CL_INVALID_CONTEXT;
            clCreateSamplerWithProperties(context: cl_context, sampler_properties: *const cl_sampler_properties) by context, CL_INVALID_CONTEXT;
            clCreateSubBuffer(buffer: cl_mem, flags: cl_mem_flags, buffer_create_type: cl_buffer_create_type, buffer_create_info: *const c_void) by buffer, CL_INVALID_MEM_OBJECT;
            clCreateUserEvent(context: cl_context) by context, CL_INVALID_CONTEXT;
            clEnqueueMapBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, offset: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clEnqueueMapImage(queue: cl_command_queue, image: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, origin: *const usize, region: *const usize, image_row_pitch: *mut usize, image_slice_pitch: *mut usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) by queue, CL_INVALID_COMMAND_QUEUE;
            clLinkProgram(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, num_input_programs: cl_uint, input_programs: *const cl_program, pfn_notify: Callback, user_data: *mut c_void) by context, CL_INVALID_CONTEXT;
        }
    };
}

/// Hands all that a loader exports to the caller's own `calls`, in three named groups. A row is a
/// whole signature, followed by `by` if the call only forwards. The caller imports this crate's
/// [`status_calls`](crate::status_calls) and [`pointer_calls`](crate::pointer_calls).
#[macro_export]
#[rustfmt::skip]
macro_rules! every_call {
    () => {
        $crate::forwarded_calls!();
        calls! {
            SPECIAL_CALLS:
            clCreateContext(properties: *const cl_context_properties, num_devices: cl_uint, device_list: *const cl_device_id, pfn_notify: Callback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            clCreateContextFromType(properties: *const cl_context_properties, kind: cl_device_type, pfn_notify: Callback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            clGetDeviceIDs(platform: cl_platform_id, kind: cl_device_type, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void;
            clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id, name: *const c_char) -> *mut c_void;
            clGetGLContextInfoKHR(properties: *const cl_context_properties, what: cl_uint, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            clGetPlatformIDs(num_entries: cl_uint, platforms: *mut cl_platform_id, num_platforms: *mut cl_uint) -> cl_int;
            clGetPlatformInfo(platform: cl_platform_id, what: cl_platform_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            clSVMAlloc(context: cl_context, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> *mut c_void;
            clSVMFree(context: cl_context, svm_ptr: *mut c_void) -> ();
            clUnloadCompiler() -> cl_int;
            clWaitForEvents(num_events: cl_uint, event_list: *const cl_event) -> cl_int;
        }
    };
}

/// Completes the rows of calls that return a status, for [`every_call`].
#[macro_export]
macro_rules! status_calls {
    ($($name:ident($($argument:ident: $type:ty),*) by $object:expr, $invalid:ident;)*) => {
        calls! { STATUS_CALLS: $($name($($argument: $type),*) -> cl_int, by $object, $invalid;)* }
    };
}

/// Completes the rows of calls that return a pointer, for [`every_call`].
#[macro_export]
macro_rules! pointer_calls {
    ($($name:ident($($argument:ident: $type:ty),*) by $object:expr, $invalid:ident;)*) => {
        calls! {
            POINTER_CALLS:
            $($name($($argument: $type,)* errcode_ret: *mut cl_int) -> *mut c_void, by $object, $invalid;)*
        }
    };
}
