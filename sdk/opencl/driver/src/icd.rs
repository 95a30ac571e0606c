//! What a loader sees: two exported functions, and the table that every object points to.

use crate::absent::{self, sharing};
use crate::context::{self, ClContext};
use crate::device::{self, ClDevice};
use crate::event::{self, ClEvent};
use crate::ffi::{Handle, In, c_char, c_void, cl_int, cl_platform_id, cl_uint, release, retain};
use crate::kernel::{self, ClKernel};
use crate::memory::{self, ClMemory, device_address};
use crate::platform::{self, ClPlatform};
use crate::program::{self, ClProgram};
use crate::queue::{self, ClQueue};
use crate::sampler::{self, ClSampler};
use crate::{enqueue, kernel_info, program_info};
use opencl_sys::cl_icd::cl_icd_dispatch;

/// Lists this driver's platforms.
///
/// # Safety
/// As for `clGetPlatformIDs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    found: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the caller's promise.
    unsafe { DISPATCH.clGetPlatformIDs.expect("the table is full")(room, found, count) }
}

/// Finds a function by name.
///
/// # Safety
/// `name` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { DISPATCH.clGetExtensionFunctionAddress.expect("the table is full")(name) }
}

/// No address here is of an exported function, which the dynamic linker could bind to a loader's.
extern "C" fn extension_function(name: In<u8>) -> *const () {
    match name.c_string().unwrap_or_default() {
        b"clIcdGetPlatformIDsKHR" => platform::clGetPlatformIDs as _,
        b"clGetPlatformInfo" => platform::clGetPlatformInfo as _,
        b"clCreateCommandQueueWithPropertiesKHR" => queue::clCreateCommandQueueWithProperties as _,
        b"clGetKernelSubGroupInfoKHR" => kernel_info::clGetKernelSubGroupInfo as _,
        b"clSetKernelArgBufferOffsetCOPRTHR" => kernel::clSetKernelArgBufferOffsetCOPRTHR as _,
        b"clSetKernelArgDevicePointerEXT" => device_address::clSetKernelArgDevicePointerEXT as _,
        _ => std::ptr::null(),
    }
}

extern "C" fn extension_function_for(platform: Handle<ClPlatform>, name: In<u8>) -> *const () {
    platform.get().map_or(std::ptr::null(), |_| extension_function(name))
}

/// `by_name` takes functions from a module; `shared` gives one function to several entries.
macro_rules! table {
    (by_name { $($module:path => $($own:ident)*;)* } shared { $($function:expr => $($name:ident)*;)* }) => {
        cl_icd_dispatch {
            $($($own: { use $module as module; table!(@entry module::$own) },)*)*
            $($($name: table!(@entry $function),)*)*
            clGetKernelSuggestedLocalWorkSize: 0,
        }
    };
    (@entry $function:expr) => {
        // SAFETY: entry points have C's signatures, with transparent wrappers for its pointers.
        unsafe { std::mem::transmute::<*const (), _>($function as *const ()) }
    };
}

#[allow(clippy::missing_transmute_annotations)]
pub static DISPATCH: cl_icd_dispatch = table! {
    by_name {
        absent => clSetCommandQueueProperty
            clCreateProgramWithBuiltInKernels clCreatePipe clGetPipeInfo clCreateProgramWithIL
            clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback
            clSetProgramSpecializationConstant;
        context => clCreateContext clCreateContextFromType clGetContextInfo
            clSetContextDestructorCallback;
        device => clGetDeviceIDs clGetDeviceInfo clCreateSubDevices clGetDeviceAndHostTimer
            clGetHostTimer;
        enqueue::buffer => clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer
            clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
            clEnqueueFillBuffer clEnqueueMigrateMemObjects;
        enqueue::image => clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage
            clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueFillImage;
        enqueue::kernel => clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel;
        enqueue::map => clEnqueueMapBuffer clEnqueueMapImage clEnqueueUnmapMemObject;
        enqueue::marker => clEnqueueMarker clEnqueueWaitForEvents clEnqueueBarrier
            clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList;
        enqueue::svm => clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap
            clEnqueueSVMUnmap clEnqueueSVMMigrateMem;
        event => clWaitForEvents clGetEventInfo clGetEventProfilingInfo clSetEventCallback
            clCreateUserEvent clSetUserEventStatus;
        kernel => clCreateKernel clCreateKernelsInProgram clSetKernelArg clSetKernelArgSVMPointer
            clSetKernelExecInfo clCloneKernel;
        kernel_info => clGetKernelInfo clGetKernelWorkGroupInfo clGetKernelArgInfo
            clGetKernelSubGroupInfo;
        memory => clCreateBuffer clGetMemObjectInfo clCreateSubBuffer
            clSetMemObjectDestructorCallback clCreateBufferWithProperties;
        memory::image => clCreateImage2D clCreateImage3D clCreateImage clCreateImageWithProperties;
        memory::image_info => clGetSupportedImageFormats clGetImageInfo;
        memory::svm => clSVMAlloc clSVMFree;
        platform => clGetPlatformIDs clGetPlatformInfo clUnloadCompiler clUnloadPlatformCompiler;
        program => clCreateProgramWithSource clCreateProgramWithBinary clBuildProgram
            clCompileProgram clLinkProgram;
        program_info => clGetProgramInfo clGetProgramBuildInfo;
        queue => clCreateCommandQueue clGetCommandQueueInfo clFlush
            clFinish clCreateCommandQueueWithProperties;
        sampler => clCreateSampler clGetSamplerInfo clCreateSamplerWithProperties;
    }
    shared {
        extension_function => clGetExtensionFunctionAddress;
        extension_function_for => clGetExtensionFunctionAddressForPlatform;
        kernel_info::clGetKernelSubGroupInfo => clGetKernelSubGroupInfoKHR;
        release::<ClContext> => clReleaseContext;
        release::<ClDevice> => clReleaseDevice;
        release::<ClEvent> => clReleaseEvent;
        release::<ClKernel> => clReleaseKernel;
        release::<ClMemory> => clReleaseMemObject;
        release::<ClProgram> => clReleaseProgram;
        release::<ClQueue> => clReleaseCommandQueue;
        release::<ClSampler> => clReleaseSampler;
        retain::<ClContext> => clRetainContext;
        retain::<ClDevice> => clRetainDevice;
        retain::<ClEvent> => clRetainEvent;
        retain::<ClKernel> => clRetainKernel;
        retain::<ClMemory> => clRetainMemObject;
        retain::<ClProgram> => clRetainProgram;
        retain::<ClQueue> => clRetainCommandQueue;
        retain::<ClSampler> => clRetainSampler;
        sharing::event_from_egl => clCreateEventFromEGLSyncKHR;
        sharing::event_from_gl => clCreateEventFromGLsyncKHR;
        sharing::from_egl_image => clCreateFromEGLImageKHR;
        sharing::from_object => clCreateFromGLBuffer clCreateFromGLRenderbuffer
            clCreateFromD3D10BufferKHR clCreateFromD3D11BufferKHR;
        sharing::from_part => clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
            clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR;
        sharing::from_texture => clCreateFromGLTexture2D clCreateFromGLTexture3D
            clCreateFromGLTexture clCreateFromDX9MediaSurfaceKHR;
        sharing::refuse => clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects
            clEnqueueReleaseGLObjects clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR
            clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR clCreateSubDevicesEXT
            clRetainDeviceEXT clReleaseDeviceEXT clGetDeviceIDsFromD3D11KHR
            clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
            clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
            clEnqueueReleaseDX9MediaSurfacesKHR clEnqueueAcquireEGLObjectsKHR
            clEnqueueReleaseEGLObjectsKHR;
    }
};
