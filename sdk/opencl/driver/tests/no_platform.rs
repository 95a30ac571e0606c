//! The library with nothing to offer, as libclrpc is when no server answers.

use opencl_sys::{CL_DEVICE_TYPE_ALL, CL_INVALID_PLATFORM};
use std::ptr::{null, null_mut};

coprthr_opencl_driver::define_driver!(Vec::new);

#[test]
fn a_context_by_type_is_refused_for_want_of_a_platform() {
    let (create, mut code) = (DRIVER.dispatch.clCreateContextFromType.unwrap(), 0);
    // SAFETY: the one pointer that is not null is to a local.
    let context = unsafe { create(null(), CL_DEVICE_TYPE_ALL, None, null_mut(), &mut code) };
    assert_eq!((context, code), (null_mut(), CL_INVALID_PLATFORM));
}
