//! A call as data: its signature, and its arguments as words.

use crate::types::*;
use std::ffi::CStr;

/// The names and types are those written in the list of calls.
pub struct Signature {
    pub name: &'static CStr,
    pub parameters: &'static [Parameter],
    pub result: &'static str,
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: &'static str,
}

/// Makes the [`Signature`] of a row.
#[macro_export]
macro_rules! signature {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty) => {
        $crate::signature::Signature {
            name: $crate::signature::c_text(concat!(stringify!($name), "\0")),
            parameters: &[$($crate::signature::Parameter {
                name: stringify!($argument),
                kind: stringify!($type),
            }),*],
            result: stringify!($result),
        }
    };
}

/// Where a call leaves its status.
#[derive(Clone, Copy)]
pub enum StatusPlace {
    Result,
    LastArgument,
    Nowhere,
}

impl Signature {
    pub const fn is(&self, name: &str) -> bool {
        self.name.count_bytes() == name.len() && self.starts_with(name)
    }

    pub const fn starts_with(&self, start: &str) -> bool {
        starts_with(self.name.to_bytes(), start)
    }

    pub const fn position(&self, name: &str) -> Option<usize> {
        let mut index = 0;
        while index < self.parameters.len() {
            if is_same(self.parameters[index].name, name) {
                return Some(index);
            }
            index += 1;
        }
        None
    }

    pub const fn status_place(&self) -> StatusPlace {
        if is_same(self.result, "cl_int") {
            StatusPlace::Result
        } else if self.position("errcode_ret").is_some() {
            StatusPlace::LastArgument
        } else {
            StatusPlace::Nowhere
        }
    }

    /// The status for a first argument that is not an object of its type.
    pub const fn invalid_object(&self) -> cl_int {
        match self.parameters[0].kind.as_bytes() {
            b"cl_command_queue" => CL_INVALID_COMMAND_QUEUE,
            b"cl_context" => CL_INVALID_CONTEXT,
            b"cl_device_id" => CL_INVALID_DEVICE,
            b"cl_event" => CL_INVALID_EVENT,
            b"cl_kernel" => CL_INVALID_KERNEL,
            b"cl_mem" => CL_INVALID_MEM_OBJECT,
            b"cl_platform_id" => CL_INVALID_PLATFORM,
            b"cl_program" => CL_INVALID_PROGRAM,
            b"cl_sampler" => CL_INVALID_SAMPLER,
            _ => panic!("the first parameter is not an object"),
        }
    }

    /// Whether it puts a command on the queue that is its first argument.
    pub const fn is_command(&self) -> bool {
        self.starts_with("clEnqueue")
    }

    pub const fn is_kernel(&self) -> bool {
        self.is("clEnqueueNDRangeKernel")
            || self.is("clEnqueueTask")
            || self.is("clEnqueueNativeKernel")
    }

    /// The argument that says whether a command blocks.
    pub const fn blocking_flag(&self) -> Option<usize> {
        let mut index = 0;
        while index < self.parameters.len() {
            if starts_with(self.parameters[index].name.as_bytes(), "blocking_") {
                return Some(index);
            }
            index += 1;
        }
        None
    }
}

impl StatusPlace {
    /// Puts `status` in its place, and gives the result of a call that has failed.
    ///
    /// # Safety
    /// An `errcode_ret` among the arguments is null or writable.
    pub unsafe fn refuse(self, arguments: &[u64], status: cl_int) -> u64 {
        match (self, arguments.last()) {
            (Self::Result, _) => return status.to_word(),
            // SAFETY: the caller's promise.
            (Self::LastArgument, Some(&place @ 1..)) => unsafe {
                <*mut cl_int>::from_word(place).write(status)
            },
            _ => {}
        }
        0
    }

    /// Makes a call, and gives its result and its status, even where the caller asked for none.
    ///
    /// # Safety
    /// An `errcode_ret` among the arguments is null or writable.
    #[inline(always)]
    pub unsafe fn call<const N: usize>(
        self,
        mut arguments: [u64; N],
        function: impl FnOnce([u64; N]) -> u64,
    ) -> (u64, i32) {
        let (mut status, mut wanted) = (0, std::ptr::null_mut::<i32>());
        if let (Self::LastArgument, Some(last)) = (self, arguments.last_mut()) {
            wanted = Word::from_word(std::mem::replace(last, (&raw mut status).to_word()));
        }
        let result = function(arguments);
        if !wanted.is_null() {
            // SAFETY: the caller's promise.
            unsafe { wanted.write(status) };
        }
        (result, if matches!(self, Self::Result) { i32::from_word(result) } else { status })
    }
}

/// An argument or a result, widened to 64 bits as a C cast would.
pub trait Word {
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

macro_rules! callback_words {
    ($($type:ty),*) => {words! {$(
        impl for $type: |value| value.map_or(0, |function| function as usize as u64), |word| {
            // SAFETY: any address but 0 is a valid function pointer, which is unsafe to call.
            unsafe { std::mem::transmute::<usize, Self>(word as usize) }
        };
    )*}};
}

macro_rules! words {
    ($(impl$(<$generic:ident>)? for $type:ty: |$value:pat_param| $to:expr, |$word:pat_param| $from:expr;)*) => {$(
        impl$(<$generic>)? Word for $type {
            #[inline(always)]
            fn to_word(self) -> u64 {
                let $value = self;
                $to
            }

            #[inline(always)]
            fn from_word($word: u64) -> Self {
                $from
            }
        }
    )*};
}

words! {
    impl for (): |()| 0, |_| {};
    impl for i32: |value| value as u64, |word| word as Self;
    impl for u32: |value| value.into(), |word| word as Self;
    impl for i64: |value| value as u64, |word| word as Self;
    impl for u64: |value| value, |word| word;
    impl for usize: |value| value as u64, |word| word as Self;
    impl for f32: |value| value.to_bits().into(), |word| Self::from_bits(word as u32);
    impl for f64: |value| value.to_bits(), |word| Self::from_bits(word);
    impl<T> for *const T: |value| value as usize as u64, |word| word as usize as Self;
    impl<T> for *mut T: |value| value as usize as u64, |word| word as usize as Self;
}

callback_words!(ContextCallback, EventCallback, FreeCallback, NativeKernel, ObjectCallback);

#[doc(hidden)]
pub const fn c_text(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("a name ends in its only NUL"),
    }
}

const fn is_same(one: &str, other: &str) -> bool {
    one.len() == other.len() && starts_with(one.as_bytes(), other)
}

const fn starts_with(text: &[u8], start: &str) -> bool {
    let (start, mut index) = (start.as_bytes(), 0);
    while index < start.len() && index < text.len() && text[index] == start[index] {
        index += 1;
    }
    index == start.len()
}
