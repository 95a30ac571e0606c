//! Pointer parameters. Only C makes these, and in doing so it promises what OpenCL asks: each is
//! null, or valid for as many elements as the call's other arguments say.

use super::ClResult;
use coprthr_runtime::{Base, HostAddress};
use opencl_sys::{CL_INVALID_VALUE, cl_mem_device_address_ext, cl_uint};
use std::ffi::{CStr, c_char, c_void};

/// An array or a value that the call reads.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// An array or a value that the call writes, unless it is null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

/// Host memory that stays valid for as long as the command or object that it is given to.
#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(*mut u8);

/// What a callback gets back. It is never looked into.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: OpenCL lets commands and callbacks run on any thread.
unsafe impl Send for Address {}
// SAFETY: as above.
unsafe impl Sync for Address {}
// SAFETY: as above.
unsafe impl Send for UserData {}

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn get(&self) -> Option<T> {
        // SAFETY: the type's promise.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// `None` if it is null.
    pub fn slice(&self, count: usize) -> Option<&[T]> {
        // SAFETY: the type's promise.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// An array that must be there and not be empty.
    pub fn required(&self, count: cl_uint, what: &str) -> ClResult<&[T]> {
        let items = self.slice(count as usize).filter(|items| !items.is_empty());
        items.ok_or_else(|| error!(CL_INVALID_VALUE, "no {what} were given"))
    }

    /// An array that is null if, and only if, its count is 0.
    pub fn optional(&self, count: cl_uint, what: &str) -> ClResult<&[T]> {
        ensure!(
            self.is_null() == (count == 0),
            CL_INVALID_VALUE,
            "the list of {what} and its count of {count} disagree"
        );
        Ok(self.slice(count as usize).unwrap_or_default())
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// A list that ends with a zero, which is included. `stride` is 2 for names with values.
    pub fn terminated(&self, stride: usize) -> &[T] {
        let mut count = 0;
        // SAFETY: the type's promise: the list goes on until its zero.
        while !self.is_null() && unsafe { self.0.add(count).read() } != T::default() {
            count += stride;
        }
        self.slice(count + 1).unwrap_or_default()
    }
}

impl In<u8> {
    /// Bytes that are really a `T`.
    pub fn cast<T>(self) -> In<T> {
        In(self.0.cast())
    }

    /// A C string, without its terminator.
    pub fn c_string(&self) -> Option<&[u8]> {
        // SAFETY: the type's promise.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast::<c_char>()) }.to_bytes())
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) {
        self.set_all(&[value]);
    }

    pub fn set_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: the type's promise; callers have checked the room.
            unsafe {
                self.0
                    .cast::<u8>()
                    .copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values))
            };
        }
    }

    /// The few results that the caller fills in first.
    pub fn as_input<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl Address {
    /// What C passed as a number, with the same promise.
    pub fn of_device(address: cl_mem_device_address_ext) -> Self {
        Self(address as usize as *mut u8)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.0
    }

    pub fn get(self) -> Option<HostAddress> {
        // SAFETY: the type's promise.
        (!self.is_null()).then(|| unsafe { HostAddress::new(self.0) })
    }

    pub fn base(self) -> ClResult<Base> {
        self.get()
            .map(Base::Host)
            .ok_or_else(|| error!(CL_INVALID_VALUE, "the host pointer is null"))
    }
}

pub fn check_callback<F>(notify: Option<F>, user_data: Address) -> ClResult<()> {
    ensure!(
        notify.is_some() || user_data.is_null(),
        CL_INVALID_VALUE,
        "there is user data but no callback"
    );
    Ok(())
}

impl From<HostAddress> for Address {
    fn from(address: HostAddress) -> Self {
        Self(address.as_ptr())
    }
}
