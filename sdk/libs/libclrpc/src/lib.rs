//! libclrpc: the OpenCL driver of remote devices. It exports `clrpc.h`, and OpenCL's calls under
//! two names each, so that a program needs no loader.

use coprthr_clrpc_device::discovery;
use coprthr_opencl_calls::types::*;
use coprthr_opencl_config::{DEFAULT_PORT, Server};
use coprthr_support::clmesg;
use std::ffi::{CStr, c_int, c_uint};
use std::panic::catch_unwind;

coprthr_opencl_driver::define_driver!(discovery::platforms);

/// `clrpc_server_info`
#[repr(C)]
struct ServerInfo {
    address: *const c_char,
    port: u16,
}

#[unsafe(no_mangle)]
extern "C" fn clrpc_init() -> c_int {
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

macro_rules! export {
    // `define_driver` has exported it.
    (clGetExtensionFunctionAddress $($rest:tt)*) => {};
    ($name:ident $parameters:tt -> $result:ty) => {
        export!(stringify!($name), $name $parameters -> $result);
        export!(concat!("clrpc_", stringify!($name)), $name $parameters -> $result);
    };
    ($symbol:expr, $name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn exported($($argument: $type),*) -> $result {
                // SAFETY: the caller keeps OpenCL's contract.
                unsafe { DRIVER.dispatch.$name.expect("the table is full")($($argument),*) }
            }
        };
    };
}

macro_rules! exports {
    ($($route:ident $version:literal $name:ident $parameters:tt -> $result:ty;)* @$($rest:tt)*) => {
        $(export!($name $parameters -> $result);)*
    };
}

coprthr_opencl_calls::every_call!(exports);
