//! A vector that stays on the device from one loop to the next.

use super::launch::{Memory, download};
use super::sequences::{Capture, Slice};
use super::{DeviceType, Tracer};
use crate::context::Context;
use crate::error::Result;
use coprthr_opencl_client as cl;
use coprthr_support::sync::lock;
use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

/// A vector that [`offload!`](crate::offload!) leaves on the device, until the host next looks at it.
///
/// It is used like a slice. That panics if the download fails; [`Self::fetch`] gives the error.
pub struct Resident<T> {
    host: Box<UnsafeCell<[T]>>,
    len: usize,
    device: Mutex<Option<DeviceCopy>>,
}

pub struct DeviceCopy {
    pub context: Context,
    pub memory: cl::Memory,
    /// Only an exclusive borrow sets this, so no slice of the host's copy exists while it is set.
    pub is_newer: bool,
}

// SAFETY: a shared borrow writes the host's copy only under the lock, before any slice of it exists.
unsafe impl<T: Send + Sync> Sync for Resident<T> {}

impl<T: DeviceType> From<Vec<T>> for Resident<T> {
    fn from(values: Vec<T>) -> Self {
        let (len, values) = (values.len(), Box::into_raw(values.into_boxed_slice()));
        // SAFETY: a cell has the layout of what it holds.
        let host = unsafe { Box::from_raw(values as *mut UnsafeCell<[T]>) };
        Self { host, len, device: Mutex::default() }
    }
}

impl<T: DeviceType> Resident<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The newest values, which are downloaded if a loop has written them since the last time.
    pub fn fetch(&self) -> Result<&[T]> {
        // SAFETY: see `is_newer`.
        unsafe {
            bring_home(&mut lock(&self.device), self.host.get().cast(), self.len * size_of::<T>())?;
            Ok(&*self.host.get())
        }
    }

    fn lend<'a>(&'a self, tracer: &Tracer<'a>, row: Option<usize>) -> Slice<T> {
        let (start, bytes) = (self.host.get().cast(), self.len * size_of::<T>());
        let memory =
            Memory { start, bytes, is_written: row.is_some(), resident: Some(&self.device) };
        tracer.slice(memory, self.len, row)
    }
}

/// # Safety
/// These are the bytes of the copy's own vector.
pub unsafe fn bring_home(
    copy: &mut Option<DeviceCopy>,
    start: *mut u8,
    bytes: usize,
) -> Result<()> {
    if let Some(copy) = copy.as_mut().filter(|copy| copy.is_newer) {
        // SAFETY: the caller's promise, and see `is_newer`.
        unsafe { download(&copy.context, &copy.memory, start, bytes) }?;
        copy.is_newer = false;
    }
    Ok(())
}

impl<T: DeviceType> Capture<T> for Resident<T> {
    fn offload_input<'a>(&'a self, tracer: &Tracer<'a>) -> Slice<T> {
        self.lend(tracer, None)
    }

    fn offload_output<'a>(&'a mut self, tracer: &Tracer<'a>, row: usize) -> Slice<T> {
        self.lend(tracer, Some(row))
    }
}

impl<T: DeviceType> Deref for Resident<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.fetch().unwrap_or_else(|error| panic!("cannot download a resident vector: {error}"))
    }
}

impl<T: DeviceType> DerefMut for Resident<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        let _newest: &[T] = self;
        *lock(&self.device) = None;
        self.host.get_mut()
    }
}

impl<'a, T: DeviceType> IntoIterator for &'a Resident<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: DeviceType> IntoIterator for &'a mut Resident<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
