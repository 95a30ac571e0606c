//! Queries and lists, which are asked first for their size and then for their contents.

use crate::{Result, check};
use bytemuck::Pod;
use coprthr_opencl_calls::types::*;
use std::ptr::null_mut;

/// The outcome of a `clGet...Info` call.
pub struct Answer(pub Result<Vec<u8>>);

/// Makes such a call on an object that is alive. The last three arguments are left out.
macro_rules! ask {
    ($name:ident($($argument:expr),*)) => {
        // SAFETY: `Answer::of` gives the room that it states.
        $crate::Answer::of(stringify!($name), |room, value, size| unsafe {
            $crate::bindings::$name($($argument,)* room, value, size)
        })
    };
}

pub(crate) use ask;

impl Answer {
    pub fn of(call: &'static str, ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Self {
        let mut size = 0;
        Self(check(call, ask(0, null_mut(), &mut size)).and_then(|()| {
            // Words, since drivers write whole numbers there.
            let mut words = vec![0u64; size.div_ceil(size_of::<u64>())];
            if size > 0 {
                check(call, ask(size, words.as_mut_ptr().cast(), null_mut()))?;
            }
            Ok(bytemuck::cast_slice(&words)[..size].to_vec())
        }))
    }

    /// An answer that is narrower than `T` is widened with zeros.
    pub fn values<T: Pod>(self) -> Result<Vec<T>> {
        let bytes = self.0?;
        let mut values = vec![T::zeroed(); bytes.len().div_ceil(size_of::<T>())];
        bytemuck::cast_slice_mut(&mut values)[..bytes.len()].copy_from_slice(&bytes);
        Ok(values)
    }

    /// The first value; zero if the driver does not know the query.
    pub fn value<T: Pod>(self) -> T {
        self.values().unwrap_or_default().first().copied().unwrap_or_else(T::zeroed)
    }

    /// Empty if the driver does not know the query.
    pub fn text(self) -> String {
        let bytes = self.0.unwrap_or_default();
        String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
    }
}

/// Runs a call that takes room for some items, their place, and a place for their count.
pub(crate) fn list<T: Clone>(
    call: &'static str,
    blank: T,
    get: impl Fn(cl_uint, *mut T, *mut cl_uint) -> cl_int,
) -> Result<Vec<T>> {
    let mut count = 0;
    check(call, get(0, null_mut(), &mut count))?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        check(call, get(count, items.as_mut_ptr(), null_mut()))?;
    }
    Ok(items)
}
