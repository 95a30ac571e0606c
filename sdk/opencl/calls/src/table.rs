//! The one list of OpenCL's calls.

/// Hands the list to the macro `$then`, with [`crate::types`] in scope. A row has a route, the
/// version under which loaders export the call, and its signature. The compiler checks each
/// signature against Khronos's dispatch table wherever one is called or filled in.
///
/// | Route | What chooses the driver |
/// |---|---|
/// | `platform` | a platform that may be null, unknown or not named at all |
/// | `list` | the first object of a list |
/// | `object` | the first argument |
/// | `sharing` | the first argument; these are of extensions that our driver refuses |
///
/// The rows after `@direct3d` have places in the dispatch table, but no loader exports them.
#[macro_export]
#[rustfmt::skip]
macro_rules! every_call {
    ($then:ident) => {
        $then! {
            platform "1.0" clCreateContextFromType(properties: *const cl_context_properties, kind: cl_device_type, pfn_notify: ContextCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            platform "1.0" clGetDeviceIDs(platform: cl_platform_id, kind: cl_device_type, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            platform "1.0" clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void;
            platform "1.2" clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id, name: *const c_char) -> *mut c_void;
            platform "1.0" clGetGLContextInfoKHR(properties: *const cl_context_properties, what: cl_uint, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            platform "1.0" clGetPlatformIDs(num_entries: cl_uint, platforms: *mut cl_platform_id, num_platforms: *mut cl_uint) -> cl_int;
            platform "1.0" clGetPlatformInfo(platform: cl_platform_id, what: cl_platform_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            platform "1.0" clUnloadCompiler() -> cl_int;
            platform "1.2" clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int;
            list "1.0" clCreateContext(properties: *const cl_context_properties, num_devices: cl_uint, device_list: *const cl_device_id, pfn_notify: ContextCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            list "1.0" clWaitForEvents(num_events: cl_uint, event_list: *const cl_event) -> cl_int;
            object "1.0" clBuildProgram(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, pfn_notify: ObjectCallback, user_data: *mut c_void) -> cl_int;
            object "2.1" clCloneKernel(source_kernel: cl_kernel, errcode_ret: *mut cl_int) -> cl_kernel;
            object "1.2" clCompileProgram(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, num_input_headers: cl_uint, input_headers: *const cl_program, header_include_names: *mut *const c_char, pfn_notify: ObjectCallback, user_data: *mut c_void) -> cl_int;
            object "1.0" clCreateBuffer(context: cl_context, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            object "3.0" clCreateBufferWithProperties(context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            object "1.0" clCreateCommandQueue(context: cl_context, device: cl_device_id, properties: cl_command_queue_properties, errcode_ret: *mut cl_int) -> cl_command_queue;
            object "2.0" clCreateCommandQueueWithProperties(context: cl_context, device: cl_device_id, properties: *const cl_queue_properties, errcode_ret: *mut cl_int) -> cl_command_queue;
            object "1.2" clCreateImage(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_desc: *const cl_image_desc, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            object "1.0" clCreateImage2D(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_width: usize, image_height: usize, image_row_pitch: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            object "1.0" clCreateImage3D(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_width: usize, image_height: usize, image_depth: usize, image_row_pitch: usize, image_slice_pitch: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            object "3.0" clCreateImageWithProperties(context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags, image_format: *const cl_image_format, image_desc: *const cl_image_desc, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            object "1.0" clCreateKernel(program: cl_program, kernel_name: *const c_char, errcode_ret: *mut cl_int) -> cl_kernel;
            object "1.0" clCreateKernelsInProgram(program: cl_program, num_kernels: cl_uint, kernels: *mut cl_kernel, num_kernels_ret: *mut cl_uint) -> cl_int;
            object "2.0" clCreatePipe(context: cl_context, flags: cl_mem_flags, pipe_packet_size: cl_uint, pipe_max_packets: cl_uint, properties: *const cl_pipe_properties, errcode_ret: *mut cl_int) -> cl_mem;
            object "1.0" clCreateProgramWithBinary(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, lengths: *const usize, binaries: *mut *const u8, binary_status: *mut cl_int, errcode_ret: *mut cl_int) -> cl_program;
            object "1.2" clCreateProgramWithBuiltInKernels(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, kernel_names: *const c_char, errcode_ret: *mut cl_int) -> cl_program;
            object "2.1" clCreateProgramWithIL(context: cl_context, il: *const c_void, length: usize, errcode_ret: *mut cl_int) -> cl_program;
            object "1.0" clCreateProgramWithSource(context: cl_context, count: cl_uint, strings: *mut *const c_char, lengths: *const usize, errcode_ret: *mut cl_int) -> cl_program;
            object "1.0" clCreateSampler(context: cl_context, normalized_coords: cl_bool, addressing_mode: cl_addressing_mode, filter_mode: cl_filter_mode, errcode_ret: *mut cl_int) -> cl_sampler;
            object "2.0" clCreateSamplerWithProperties(context: cl_context, sampler_properties: *const cl_sampler_properties, errcode_ret: *mut cl_int) -> cl_sampler;
            object "1.1" clCreateSubBuffer(buffer: cl_mem, flags: cl_mem_flags, buffer_create_type: cl_buffer_create_type, buffer_create_info: *const c_void, errcode_ret: *mut cl_int) -> cl_mem;
            object "1.2" clCreateSubDevices(in_device: cl_device_id, properties: *const cl_device_partition_property, num_devices: cl_uint, out_devices: *mut cl_device_id, num_devices_ret: *mut cl_uint) -> cl_int;
            object "1.1" clCreateUserEvent(context: cl_context, errcode_ret: *mut cl_int) -> cl_event;
            object "1.0" clEnqueueBarrier(queue: cl_command_queue) -> cl_int;
            object "1.2" clEnqueueBarrierWithWaitList(queue: cl_command_queue, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueCopyBuffer(queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem, src_offset: usize, dst_offset: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.1" clEnqueueCopyBufferRect(queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, src_row_pitch: usize, src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueCopyBufferToImage(queue: cl_command_queue, src_buffer: cl_mem, dst_image: cl_mem, src_offset: usize, dst_origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueCopyImage(queue: cl_command_queue, src_image: cl_mem, dst_image: cl_mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueCopyImageToBuffer(queue: cl_command_queue, src_image: cl_mem, dst_buffer: cl_mem, src_origin: *const usize, region: *const usize, dst_offset: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.2" clEnqueueFillBuffer(queue: cl_command_queue, buffer: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.2" clEnqueueFillImage(queue: cl_command_queue, image: cl_mem, fill_color: *const c_void, origin: *const usize, region: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueMapBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, offset: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event, errcode_ret: *mut cl_int) -> *mut c_void;
            object "1.0" clEnqueueMapImage(queue: cl_command_queue, image: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, origin: *const usize, region: *const usize, image_row_pitch: *mut usize, image_slice_pitch: *mut usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event, errcode_ret: *mut cl_int) -> *mut c_void;
            object "1.0" clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) -> cl_int;
            object "1.2" clEnqueueMarkerWithWaitList(queue: cl_command_queue, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.2" clEnqueueMigrateMemObjects(queue: cl_command_queue, num_mem_objects: cl_uint, mem_objects: *const cl_mem, flags: cl_mem_migration_flags, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueNDRangeKernel(queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize, local_work_size: *const usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueNativeKernel(queue: cl_command_queue, user_func: NativeKernel, args: *mut c_void, cb_args: usize, num_mem_objects: cl_uint, mem_list: *const cl_mem, args_mem_loc: *mut *const c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueReadBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool, offset: usize, size: usize, ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.1" clEnqueueReadBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool, buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueReadImage(queue: cl_command_queue, image: cl_mem, blocking_read: cl_bool, origin: *const usize, region: *const usize, row_pitch: usize, slice_pitch: usize, ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "2.0" clEnqueueSVMFree(queue: cl_command_queue, num_svm_pointers: cl_uint, svm_pointers: *mut *mut c_void, pfn_free_func: FreeCallback, user_data: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "2.0" clEnqueueSVMMap(queue: cl_command_queue, blocking_map: cl_bool, flags: cl_map_flags, svm_ptr: *mut c_void, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "2.0" clEnqueueSVMMemFill(queue: cl_command_queue, svm_ptr: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "2.0" clEnqueueSVMMemcpy(queue: cl_command_queue, blocking_copy: cl_bool, dst_ptr: *mut c_void, src_ptr: *const c_void, size: usize, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "2.1" clEnqueueSVMMigrateMem(queue: cl_command_queue, num_svm_pointers: cl_uint, svm_pointers: *mut *const c_void, sizes: *const usize, flags: cl_mem_migration_flags, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "2.0" clEnqueueSVMUnmap(queue: cl_command_queue, svm_ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueTask(queue: cl_command_queue, kernel: cl_kernel, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueUnmapMemObject(queue: cl_command_queue, memobj: cl_mem, mapped_ptr: *mut c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueWaitForEvents(queue: cl_command_queue, num_events: cl_uint, event_list: *const cl_event) -> cl_int;
            object "1.0" clEnqueueWriteBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool, offset: usize, size: usize, ptr: *const c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.1" clEnqueueWriteBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool, buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *const c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clEnqueueWriteImage(queue: cl_command_queue, image: cl_mem, blocking_write: cl_bool, origin: *const usize, region: *const usize, input_row_pitch: usize, input_slice_pitch: usize, ptr: *const c_void, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            object "1.0" clFinish(queue: cl_command_queue) -> cl_int;
            object "1.0" clFlush(queue: cl_command_queue) -> cl_int;
            object "1.0" clGetCommandQueueInfo(queue: cl_command_queue, what: cl_command_queue_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetContextInfo(context: cl_context, what: cl_context_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "2.1" clGetDeviceAndHostTimer(device: cl_device_id, device_timestamp: *mut cl_ulong, host_timestamp: *mut cl_ulong) -> cl_int;
            object "1.0" clGetDeviceInfo(device: cl_device_id, what: cl_device_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetEventInfo(event: cl_event, what: cl_event_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetEventProfilingInfo(event: cl_event, what: cl_profiling_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "2.1" clGetHostTimer(device: cl_device_id, host_timestamp: *mut cl_ulong) -> cl_int;
            object "1.0" clGetImageInfo(image: cl_mem, what: cl_image_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.2" clGetKernelArgInfo(kernel: cl_kernel, arg_indx: cl_uint, what: cl_kernel_arg_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetKernelInfo(kernel: cl_kernel, what: cl_kernel_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "2.1" clGetKernelSubGroupInfo(kernel: cl_kernel, device: cl_device_id, what: cl_kernel_sub_group_info, input_value_size: usize, input_value: *const c_void, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "2.0" clGetKernelSubGroupInfoKHR(in_kernel: cl_kernel, in_device: cl_device_id, what: cl_kernel_sub_group_info, input_value_size: usize, input_value: *const c_void, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "3.1" clGetKernelSuggestedLocalWorkSize(queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize, suggested_local_work_size: *mut usize) -> cl_int;
            object "1.0" clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id, what: cl_kernel_work_group_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetMemObjectInfo(memobj: cl_mem, what: cl_mem_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "2.0" clGetPipeInfo(pipe: cl_mem, what: cl_pipe_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetProgramBuildInfo(program: cl_program, device: cl_device_id, what: cl_program_build_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetProgramInfo(program: cl_program, what: cl_program_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetSamplerInfo(sampler: cl_sampler, what: cl_sampler_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            object "1.0" clGetSupportedImageFormats(context: cl_context, flags: cl_mem_flags, image_type: cl_mem_object_type, num_entries: cl_uint, image_formats: *mut cl_image_format, num_image_formats: *mut cl_uint) -> cl_int;
            object "1.2" clLinkProgram(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, num_input_programs: cl_uint, input_programs: *const cl_program, pfn_notify: ObjectCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_program;
            object "1.0" clReleaseCommandQueue(queue: cl_command_queue) -> cl_int;
            object "1.0" clReleaseContext(context: cl_context) -> cl_int;
            object "1.2" clReleaseDevice(device: cl_device_id) -> cl_int;
            object "1.0" clReleaseEvent(event: cl_event) -> cl_int;
            object "1.0" clReleaseKernel(kernel: cl_kernel) -> cl_int;
            object "1.0" clReleaseMemObject(memobj: cl_mem) -> cl_int;
            object "1.0" clReleaseProgram(program: cl_program) -> cl_int;
            object "1.0" clReleaseSampler(sampler: cl_sampler) -> cl_int;
            object "1.0" clRetainCommandQueue(queue: cl_command_queue) -> cl_int;
            object "1.0" clRetainContext(context: cl_context) -> cl_int;
            object "1.2" clRetainDevice(device: cl_device_id) -> cl_int;
            object "1.0" clRetainEvent(event: cl_event) -> cl_int;
            object "1.0" clRetainKernel(kernel: cl_kernel) -> cl_int;
            object "1.0" clRetainMemObject(memobj: cl_mem) -> cl_int;
            object "1.0" clRetainProgram(program: cl_program) -> cl_int;
            object "1.0" clRetainSampler(sampler: cl_sampler) -> cl_int;
            object "2.0" clSVMAlloc(context: cl_context, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> *mut c_void;
            object "2.0" clSVMFree(context: cl_context, svm_ptr: *mut c_void) -> ();
            object "1.0" clSetCommandQueueProperty(queue: cl_command_queue, properties: cl_command_queue_properties, enable: cl_bool, old_properties: *mut cl_command_queue_properties) -> cl_int;
            object "3.0" clSetContextDestructorCallback(context: cl_context, pfn_notify: ObjectCallback, user_data: *mut c_void) -> cl_int;
            object "2.1" clSetDefaultDeviceCommandQueue(context: cl_context, device: cl_device_id, queue: cl_command_queue) -> cl_int;
            object "1.1" clSetEventCallback(event: cl_event, command_exec_callback_type: cl_int, pfn_notify: EventCallback, user_data: *mut c_void) -> cl_int;
            object "1.0" clSetKernelArg(kernel: cl_kernel, arg_index: cl_uint, arg_size: usize, arg_value: *const c_void) -> cl_int;
            object "2.0" clSetKernelArgSVMPointer(kernel: cl_kernel, arg_index: cl_uint, arg_value: *const c_void) -> cl_int;
            object "2.0" clSetKernelExecInfo(kernel: cl_kernel, what: cl_kernel_exec_info, room: usize, value: *const c_void) -> cl_int;
            object "1.1" clSetMemObjectDestructorCallback(memobj: cl_mem, pfn_notify: ObjectCallback, user_data: *mut c_void) -> cl_int;
            object "2.2" clSetProgramReleaseCallback(program: cl_program, pfn_notify: ObjectCallback, user_data: *mut c_void) -> cl_int;
            object "2.2" clSetProgramSpecializationConstant(program: cl_program, spec_id: cl_uint, spec_size: usize, spec_value: *const c_void) -> cl_int;
            object "1.1" clSetUserEventStatus(event: cl_event, execution_status: cl_int) -> cl_int;
            sharing "1.0" clCreateEventFromEGLSyncKHR(context: cl_context, sync: *mut c_void, display: *mut c_void, errcode_ret: *mut cl_int) -> cl_event;
            sharing "1.1" clCreateEventFromGLsyncKHR(context: cl_context, sync: cl_GLsync, errcode_ret: *mut cl_int) -> cl_event;
            sharing "1.0" clCreateFromEGLImageKHR(context: cl_context, egldisplay: *mut c_void, eglimage: *mut c_void, flags: cl_mem_flags, properties: *const isize, errcode_ret: *mut cl_int) -> cl_mem;
            sharing "1.0" clCreateFromGLBuffer(context: cl_context, flags: cl_mem_flags, bufobj: cl_GLuint, errcode_ret: *mut cl_int) -> cl_mem;
            sharing "1.0" clCreateFromGLRenderbuffer(context: cl_context, flags: cl_mem_flags, renderbuffer: cl_GLuint, errcode_ret: *mut cl_int) -> cl_mem;
            sharing "1.2" clCreateFromGLTexture(context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint, errcode_ret: *mut cl_int) -> cl_mem;
            sharing "1.0" clCreateFromGLTexture2D(context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint, errcode_ret: *mut cl_int) -> cl_mem;
            sharing "1.0" clCreateFromGLTexture3D(context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint, errcode_ret: *mut cl_int) -> cl_mem;
            sharing "1.1" clCreateSubDevicesEXT(in_device: cl_device_id, properties: *const cl_device_partition_property_ext, num_entries: cl_uint, out_devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            sharing "1.0" clEnqueueAcquireEGLObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            sharing "1.0" clEnqueueAcquireGLObjects(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            sharing "1.0" clEnqueueReleaseEGLObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            sharing "1.0" clEnqueueReleaseGLObjects(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            sharing "1.0" clGetGLObjectInfo(memobj: cl_mem, gl_object_type: *mut cl_gl_object_type, gl_object_name: *mut cl_GLuint) -> cl_int;
            sharing "1.0" clGetGLTextureInfo(memobj: cl_mem, what: cl_gl_texture_info, room: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            sharing "1.1" clReleaseDeviceEXT(device: cl_device_id) -> cl_int;
            sharing "1.1" clRetainDeviceEXT(device: cl_device_id) -> cl_int;
            @direct3d
            clGetDeviceIDsFromD3D10KHR(platform: cl_platform_id, d3d_device_source: cl_uint, d3d_object: *mut c_void, d3d_device_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            clCreateFromD3D10BufferKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            clCreateFromD3D10Texture2DKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            clCreateFromD3D10Texture3DKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            clEnqueueAcquireD3D10ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            clEnqueueReleaseD3D10ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            clGetDeviceIDsFromD3D11KHR(platform: cl_platform_id, d3d_device_source: cl_uint, d3d_object: *mut c_void, d3d_device_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            clCreateFromD3D11BufferKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            clCreateFromD3D11Texture2DKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            clCreateFromD3D11Texture3DKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            clCreateFromDX9MediaSurfaceKHR(context: cl_context, flags: cl_mem_flags, adapter_type: cl_uint, surface_info: *mut c_void, plane: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            clEnqueueAcquireD3D11ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            clEnqueueReleaseD3D11ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            clGetDeviceIDsFromDX9MediaAdapterKHR(platform: cl_platform_id, num_media_adapters: cl_uint, media_adapter_type: *mut cl_uint, media_adapters: *mut c_void, media_adapter_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            clEnqueueAcquireDX9MediaSurfacesKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
            clEnqueueReleaseDX9MediaSurfacesKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, waits: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int;
        }
    };
}
