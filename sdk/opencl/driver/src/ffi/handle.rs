//! Objects as C sees them: a dispatch pointer, a type tag and a reference count.

use super::{ClResult, status};
use crate::icd::DISPATCH;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32};

pub trait Kind: Send + Sync + 'static {
    const NAME: &str;
    /// The code for a handle that is not one of these. It also tells the kinds apart.
    const INVALID: cl_int;

    /// Whether retaining and releasing mean anything.
    fn is_counted(&self) -> bool {
        true
    }
}

/// Always in an [`Arc`], of which each of the program's references is one count.
#[repr(C)]
pub struct Object<T: Kind> {
    /// The loader requires this to be first.
    dispatch: &'static cl_icd_dispatch,
    tag: AtomicI32,
    /// Only the program's: other objects' references must not be given up by a release too many.
    references: AtomicU32,
    value: T,
}

pub type Shared<T> = Arc<Object<T>>;

/// An argument from C: null, or an object of some kind that is alive for the call. It is not
/// `Send`, so no object or command can keep it.
#[repr(transparent)]
pub struct Handle<T: Kind>(*const Object<T>);

/// A handle for C. It may outlive its object, so it cannot be looked into.
#[repr(transparent)]
pub struct RawHandle<T: Kind>(*const Object<T>);

pub fn retain<T: Kind>(handle: Handle<T>) -> cl_int {
    status(|| {
        let object = handle.get()?;
        if object.is_counted() {
            object.references.fetch_add(1, Relaxed);
            std::mem::forget(object.share());
        }
        Ok(())
    })
}

/// # Safety
/// The program gives up its reference, and the handle is not used again.
pub unsafe fn release<T: Kind>(handle: Handle<T>) -> cl_int {
    status(|| {
        let object = handle.get()?;
        if object.is_counted() {
            let before =
                object.references.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
            ensure!(before.is_ok(), T::INVALID, "the {} has been released already", T::NAME);
            // SAFETY: this gives back the count that stood for the program's reference.
            unsafe { Arc::decrement_strong_count(handle.0) };
        }
        Ok(())
    })
}

impl<T: Kind> Object<T> {
    const TAG: i32 = 0x4350_5200 ^ T::INVALID;

    /// Makes an object, and the program's first reference to it.
    pub fn create(value: T) -> RawHandle<T> {
        Self::with_table(&DISPATCH, value)
    }

    /// Makes an object that lasts as long as the process.
    pub fn leak(dispatch: &'static cl_icd_dispatch, value: T) -> &'static Self {
        // SAFETY: the first reference is never given back.
        unsafe { &*Self::with_table(dispatch, value).0 }
    }

    /// Makes an object that belongs to another, and of which the program has no reference.
    pub fn part(value: T) -> Shared<T> {
        Arc::new(Self { dispatch: &DISPATCH, tag: Self::TAG.into(), references: 0.into(), value })
    }

    fn with_table(dispatch: &'static cl_icd_dispatch, value: T) -> RawHandle<T> {
        let object = Self { dispatch, tag: Self::TAG.into(), references: 1.into(), value };
        RawHandle(Arc::into_raw(Arc::new(object)))
    }

    pub fn share(&self) -> Shared<T> {
        // SAFETY: every object is in an `Arc`, which is alive while it is borrowed.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }

    pub fn handle(&self) -> RawHandle<T> {
        RawHandle(self)
    }

    pub fn reference_count(&self) -> cl_uint {
        self.references.load(Relaxed)
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<T: Kind> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Kind> Drop for Object<T> {
    fn drop(&mut self) {
        // A use after release then gets an error, for as long as the memory is not reused.
        self.tag.store(0, Relaxed);
    }
}

impl<T: Kind> Handle<T> {
    pub fn get(&self) -> ClResult<&Object<T>> {
        self.get_or(T::INVALID)
    }

    /// For the calls that have another code for a bad handle.
    pub fn get_or(&self, code: cl_int) -> ClResult<&Object<T>> {
        // SAFETY: the type's promise. Another driver's object starts with a dispatch pointer too,
        // and the tag is read only once that has shown the object to be ours.
        unsafe {
            let is_ours = !self.is_null()
                && self.0.is_aligned()
                && std::ptr::eq((*self.0).dispatch, &DISPATCH);
            let is_valid = is_ours && (*self.0).tag.load(Relaxed) == Object::<T>::TAG;
            ensure!(is_valid, code, "{:p} is not a {} of this platform", self.0, T::NAME);
            Ok(&*self.0)
        }
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn raw(&self) -> RawHandle<T> {
        RawHandle(self.0)
    }
}

macro_rules! pointers {
    ($($name:ident)*) => {$(
        impl<T: Kind> $name<T> {
            pub fn address(&self) -> usize {
                self.0 as usize
            }
        }

        impl<T: Kind> Default for $name<T> {
            fn default() -> Self {
                Self(std::ptr::null())
            }
        }

        impl<T: Kind> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T: Kind> Copy for $name<T> {}
    )*};
}

pointers!(Handle RawHandle);

// SAFETY: it is only ever handed to C.
unsafe impl<T: Kind> Send for RawHandle<T> {}
// SAFETY: as above.
unsafe impl<T: Kind> Sync for RawHandle<T> {}
