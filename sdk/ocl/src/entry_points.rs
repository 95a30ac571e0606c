//! The entry points that only forward.

// Each asks of its caller what OpenCL's specification does.
#![allow(clippy::missing_safety_doc)]

use crate::dispatch::{Callback, forward, pointer_calls, status_calls};
use opencl_sys::*;
use std::ffi::{c_char, c_void};

coprthr_ocl_common::forwarded_calls!();
