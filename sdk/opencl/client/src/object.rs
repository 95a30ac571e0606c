//! The objects that are counted.

use crate::answer::{Answer, ask};
use crate::bindings::*;
use coprthr_opencl_calls::types::*;
use std::mem::ManuallyDrop;

pub trait Object: Sized {
    /// # Safety
    /// `raw` is a reference to an object of this kind, which the caller gives up.
    unsafe fn from_raw(raw: *mut c_void) -> Self;

    /// For an object that is someone else's.
    ///
    /// # Safety
    /// `raw` is an object of this kind, and outlives the result.
    unsafe fn borrow_raw(raw: *mut c_void) -> ManuallyDrop<Self> {
        // SAFETY: the reference is never released.
        ManuallyDrop::new(unsafe { Self::from_raw(raw) })
    }
}

macro_rules! objects {
    ($($name:ident: $retain:ident $release:ident $info:ident;)*) => {$(
        #[derive(Debug)]
        pub struct $name(*mut c_void);

        // SAFETY: OpenCL's objects may be used from any thread. The exception, setting a kernel's
        // arguments, is unsafe here.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}

        impl $name {
            #[inline]
            pub fn raw(&self) -> *mut c_void {
                self.0
            }

            /// The caller then owns the reference.
            #[inline]
            pub fn into_raw(self) -> *mut c_void {
                ManuallyDrop::new(self).0
            }

            pub fn info(&self, what: cl_uint) -> Answer {
                ask!($info(self.0, what))
            }
        }

        impl Object for $name {
            #[inline]
            unsafe fn from_raw(raw: *mut c_void) -> Self {
                Self(raw)
            }
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                // SAFETY: the object is alive.
                unsafe { $retain(self.0) };
                Self(self.0)
            }
        }

        impl Drop for $name {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: this is the one reference that it holds.
                unsafe { $release(self.0) };
            }
        }
    )*};
}

objects! {
    Context: clRetainContext clReleaseContext clGetContextInfo;
    Event: clRetainEvent clReleaseEvent clGetEventInfo;
    Kernel: clRetainKernel clReleaseKernel clGetKernelInfo;
    Memory: clRetainMemObject clReleaseMemObject clGetMemObjectInfo;
    Program: clRetainProgram clReleaseProgram clGetProgramInfo;
    Queue: clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo;
    Sampler: clRetainSampler clReleaseSampler clGetSamplerInfo;
}
