//! What the library exports: `clrpc.h`, and OpenCL's calls under two names each.

#![allow(non_snake_case)]

use coprthr_clrpc_device::discovery;
use coprthr_opencl_config::{DEFAULT_PORT, Server};
use coprthr_opencl_driver::DISPATCH;
use coprthr_support::clmesg;
use opencl_sys::*;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::panic::catch_unwind;

type Callback = *const c_void;
type Properties = *const cl_context_properties;

/// `clrpc_server_info`
#[repr(C)]
struct ServerInfo {
    address: *const c_char,
    port: u16,
}

/// A loader goes straight to the OpenCL layer's own entry points, so they must know by then.
#[used]
#[cfg_attr(unix, unsafe(link_section = ".init_array"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static CONSTRUCTOR: extern "C" fn() = offer_remote_platforms;

extern "C" fn offer_remote_platforms() {
    coprthr_opencl_driver::offer_instead(discovery::platforms);
}

#[unsafe(no_mangle)]
extern "C" fn clrpc_init() -> c_int {
    offer_remote_platforms();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clrpc_connect(count: c_uint, servers: *const ServerInfo) -> c_int {
    let mut named = Vec::new();
    for index in 0..count as usize {
        // SAFETY: `servers` is null or has `count` entries, whose addresses are null or C strings.
        unsafe {
            let entry = (!servers.is_null()).then(|| &*servers.add(index));
            let Some(&ServerInfo { address, port }) =
                entry.filter(|entry| !entry.address.is_null())
            else {
                clmesg!(Error, "clrpc_connect: server {index} has no address");
                return -1;
            };
            let host = CStr::from_ptr(address).to_string_lossy().into();
            named.push(Server {
                host,
                port: if port == 0 { DEFAULT_PORT } else { port },
                credentials: None,
                is_insecure: false,
            });
        }
    }
    if catch_unwind(|| discovery::add(named)).unwrap_or(false) { 0 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn clrpc_final() -> c_int {
    catch_unwind(discovery::hang_up).map_or(-1, |()| 0)
}

/// Exports one entry of the dispatch table as `clXxx` and as `clrpc_clXxx`.
macro_rules! export {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $type),*) -> $result {
            // Another library's constructor may call before ours has run.
            offer_remote_platforms();
            let entry = (&raw const DISPATCH.$name).cast::<unsafe extern "system" fn($($type),*) -> $result>();
            // SAFETY: the table is full, and the caller keeps OpenCL's contract.
            unsafe { (*entry)($($argument),*) }
        }

        const _: () = {
            #[unsafe(export_name = concat!("clrpc_", stringify!($name)))]
            unsafe extern "system" fn prefixed($($argument: $type),*) -> $result {
                // SAFETY: as above.
                unsafe { $name($($argument),*) }
            }
        };
    )*};
}

macro_rules! status_calls {
    ($($name:ident($($argument:ident: $type:ty),*) by $object:expr, $invalid:ident;)*) => {
        export!($($name($($argument: $type),*) -> cl_int;)*);
    };
}

macro_rules! pointer_calls {
    ($($name:ident($($argument:ident: $type:ty),*) by $object:expr, $invalid:ident;)*) => {
        export!($($name($($argument: $type,)* status: *mut cl_int) -> *mut c_void;)*);
    };
}

coprthr_opencl_calls::forwarded_calls!();

export! {
    clGetPlatformIDs(room: cl_uint, list: *mut cl_platform_id, count: *mut cl_uint) -> cl_int;
    clGetPlatformInfo(platform: cl_platform_id, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    clGetDeviceIDs(platform: cl_platform_id, kind: cl_device_type, room: cl_uint, list: *mut cl_device_id, count: *mut cl_uint) -> cl_int;
    clCreateContext(properties: Properties, count: cl_uint, devices: *const cl_device_id, notify: Callback, data: *mut c_void, status: *mut cl_int) -> cl_context;
    clCreateContextFromType(properties: Properties, kind: cl_device_type, notify: Callback, data: *mut c_void, status: *mut cl_int) -> cl_context;
    clGetGLContextInfoKHR(properties: Properties, what: cl_uint, room: usize, value: *mut c_void, size: *mut usize) -> cl_int;
    clWaitForEvents(count: cl_uint, events: *const cl_event) -> cl_int;
    clSVMAlloc(context: cl_context, flags: cl_bitfield, size: usize, alignment: cl_uint) -> *mut c_void;
    clSVMFree(context: cl_context, pointer: *mut c_void) -> ();
    clUnloadCompiler() -> cl_int;
    clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id, name: *const c_char) -> *mut c_void;
}
