//! Pointer parameters. Only C makes these, and in doing so it promises what OpenCL asks. Where that
//! promise is the pointer's alone, its type carries it and is safe to use. Where it takes another
//! argument too, a count or a size, joining the two is `unsafe`.

use super::ClResult;
use coprthr_runtime::{BoxLayout, HostMemory, Place};
use opencl_sys::{CL_INVALID_VALUE, cl_uint};
use std::ffi::{CStr, c_char, c_void};

/// Null, or one value that the call reads.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// Null, or an array that the call reads.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct InArray<T>(*const T);

/// Null, or a C string.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

/// Null, or a list that goes on in steps of `STRIDE` until a zero.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Terminated<T, const STRIDE: usize>(*const T);

/// Names, each with its value.
pub type Properties<T> = Terminated<T, 2>;

/// Null, or a place for one value.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

/// Null, or an array that the call writes.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct OutArray<T>(*mut T);

/// An [`OutArray`] with its length.
#[derive(Clone, Copy)]
pub struct Room<T>(*mut T, usize);

/// An address in the host's memory. It promises nothing.
#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub *mut u8);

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
    pub fn get(self) -> Option<T> {
        // SAFETY: the type's promise.
        (!self.0.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }
}

/// # Safety
/// Each `unsafe fn` here needs the array to be null, or to hold what is asked of it.
impl<T> InArray<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// `None` if it is null.
    pub unsafe fn slice(&self, count: usize) -> Option<&[T]> {
        // SAFETY: the caller's promise.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// An array that must be there and not be empty.
    pub unsafe fn required(&self, count: cl_uint, what: &str) -> ClResult<&[T]> {
        // SAFETY: the caller's promise.
        let items = unsafe { self.slice(count as usize) }.filter(|items| !items.is_empty());
        items.ok_or_else(|| error!(CL_INVALID_VALUE, "no {what} were given"))
    }

    /// An array that is null if, and only if, its count is 0.
    pub unsafe fn optional(&self, count: cl_uint, what: &str) -> ClResult<&[T]> {
        let agree = self.is_null() == (count == 0);
        ensure!(agree, CL_INVALID_VALUE, "the list of {what} and its count of {count} disagree");
        // SAFETY: the caller's promise.
        Ok(unsafe { self.slice(count as usize) }.unwrap_or_default())
    }

    /// For an array that is really one `U`.
    pub unsafe fn read_as<U: Copy>(&self) -> Option<U> {
        In(self.0.cast()).get()
    }

    /// For an array that is a C string.
    pub unsafe fn c_string(&self) -> Option<&[u8]> {
        // SAFETY: the caller's promise.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes())
    }
}

impl Text {
    /// Without the terminator.
    pub fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the type's promise.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}

impl<T: Copy + Default + PartialEq, const STRIDE: usize> Terminated<T, STRIDE> {
    /// With its zero; empty if it is null.
    pub fn list(&self) -> &[T] {
        if self.0.is_null() {
            return &[];
        }
        let mut count = 0;
        // SAFETY: the type's promise.
        unsafe {
            while self.0.add(count).read() != T::default() {
                count += STRIDE;
            }
            std::slice::from_raw_parts(self.0, count + 1)
        }
    }
}

impl Properties<u64> {
    /// The value of each of these names. Any other name, or one that is repeated, is an error.
    pub fn values<const N: usize>(&self, names: [cl_uint; N]) -> ClResult<[Option<u64>; N]> {
        let mut values = [None; N];
        for &[name, value] in self.list().as_chunks().0 {
            let index = names.iter().position(|&known| u64::from(known) == name);
            let is_new = index.is_some_and(|index| values[index].replace(value).is_none());
            ensure!(is_new, CL_INVALID_VALUE, "property {name:#x} is unknown or repeated");
        }
        Ok(values)
    }
}

impl<T> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) {
        if !self.is_null() {
            // SAFETY: the type's promise.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

impl<T> OutArray<T> {
    /// # Safety
    /// It is null, or has room for `count` values.
    pub unsafe fn with_room(self, count: usize) -> Room<T> {
        Room(self.0, count)
    }

    /// For the one answer that the caller fills in first.
    pub fn as_input<U>(&self) -> InArray<U> {
        InArray(self.0.cast())
    }
}

impl<T: Copy> Room<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// `usize::MAX` if it is null, which takes any answer.
    pub fn capacity(self) -> usize {
        if self.is_null() { usize::MAX } else { self.1 }
    }

    /// Takes only as many values as it stores.
    pub fn fill(self, values: impl IntoIterator<Item = T>) {
        let count = if self.is_null() { 0 } else { self.1 };
        for (index, value) in values.into_iter().take(count).enumerate() {
            // SAFETY: the type's promise.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }
}

impl Address {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// As for [`HostMemory::new`], up to the end of this box.
    pub unsafe fn place(self, layout: BoxLayout, size: [usize; 3]) -> ClResult<Place> {
        ensure!(!self.is_null(), CL_INVALID_VALUE, "the host pointer is null");
        // SAFETY: the caller's promise.
        Ok(unsafe { HostMemory::new(self.0, layout.end(size)) }.into_place(layout))
    }
}

impl From<&HostMemory> for Address {
    fn from(memory: &HostMemory) -> Self {
        Self(memory.address(0))
    }
}

pub fn check_callback<F>(notify: Option<F>, user_data: Address) -> ClResult<()> {
    let is_valid = notify.is_some() || user_data.is_null();
    ensure!(is_valid, CL_INVALID_VALUE, "there is user data but no callback");
    Ok(())
}
