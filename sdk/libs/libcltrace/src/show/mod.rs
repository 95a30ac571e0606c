//! Arguments and results as text, chosen by their names and types in the list of calls.
//!
//! Lists and strings are cut short, which keeps a line below the 4096 bytes that a pipe takes whole.

mod names;
mod values;

pub use values::status;

use crate::catalogue::{Api, Function};
use crate::stdcl::context_name;
use coprthr_opencl_calls::signature::{Parameter, StatusPlace, Word};
use opencl_sys::{CL_SUCCESS, cl_image_desc, cl_image_format};
use values::{address, constant, flags, kernel, list, quoted, scalar};

const MAX_ITEMS: usize = 8;
const MAX_TEXT: usize = 120;

pub struct Arguments<'a> {
    function: Function,
    words: &'a [u64],
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// The words are valid arguments of the function: each pointer is null or has what the
    /// function's contract says. [`Self::output`] is called only after the call.
    pub unsafe fn new(function: Function, words: &'a [u64]) -> Self {
        Self { function, words }
    }

    /// `None` for what the call fills in.
    pub fn input(&self, index: usize) -> Option<String> {
        let ((name, kind), word) = (self.parameter(index), self.words[index]);
        let kind = kind.as_str();
        let is_pointer =
            kind.starts_with('*') || matches!(kind, "Address" | "Range" | "ArgumentList");
        Some(match (name, kind) {
            _ if is_pointer && word == 0 => address(word),
            ("value", "*mut c_void") => return None,
            (_, "*mut c_void" | "*mut *mut c_void") => address(word),
            _ if kind.starts_with("*mut") && !kind.contains("*const") => return None,
            ("what", _) => constant(word),
            ("execution_status" | "command_exec_callback_type", _) => values::state(word as i32),
            ("arg_value", _) => self.kernel_argument(word),
            ("strings", _) => self.source(word),
            ("global_work_offset" | "global_work_size" | "local_work_size", _) => {
                let dimensions = self.word("work_dim").filter(|count| (1..=3).contains(count));
                dimensions.map_or_else(|| address(word), |count| self.sizes(word, count))
            }
            _ if name.ends_with("origin") || name == "region" => self.sizes(word, 3),
            (
                _,
                "*const cl_event" | "*const cl_mem" | "*const cl_device_id" | "*const cl_program",
            ) => self.handles(word, self.words[index - 1], address),
            (_, "*const c_char") => self.text(word, usize::MAX),
            (_, "*const cl_context_properties") => self.properties::<usize>(word),
            (
                _,
                "*const cl_queue_properties"
                | "*const cl_sampler_properties"
                | "*const cl_mem_properties",
            ) => self.properties::<u64>(word),
            (_, "*const cl_image_format") => {
                let format: cl_image_format = self.read(word, 0);
                let parts = [format.image_channel_order, format.image_channel_data_type];
                list(parts.map(|part| constant(part.into())))
            }
            (_, "*const cl_image_desc") => {
                let image: cl_image_desc = self.read(word, 0);
                let (kind, width, height) =
                    (constant(image.image_type.into()), image.image_width, image.image_height);
                format!("{{{kind}, {width}, {height}, {}}}", image.image_depth)
            }
            (_, "ArgumentList") => self.argument_list(word, self.words[index - 1]),
            (_, "Range") => self.range(word),
            _ => plain(kind, word),
        })
    }

    /// What the call has filled in, in brackets.
    pub fn output(&self, index: usize, outcome: i32) -> String {
        let ((name, kind), word) = (self.parameter(index), self.words[index]);
        let kind = kind.as_str();
        let filled = match kind {
            _ if name == "errcode_ret" => Some(status(outcome)),
            _ if outcome != CL_SUCCESS => None,
            "*mut c_void" => self.answer(word),
            "*mut cl_event" => Some(address(self.read::<usize>(word, 0).to_word())),
            "*mut cl_uint" => Some(self.read::<u32>(word, 0).to_string()),
            "*mut usize" => Some(self.read::<usize>(word, 0).to_string()),
            "*mut cl_ulong" => Some(self.read::<u64>(word, 0).to_string()),
            "*mut cl_platform_id" | "*mut cl_device_id" | "*mut cl_kernel" => {
                // The room comes before the list and the count after it. Without a count, only
                // the first is sure to have been written.
                let count = match self.words[index + 1] {
                    0 => 1,
                    count => self.read::<u32>(count, 0).into(),
                };
                let show = if kind.ends_with("kernel") { kernel } else { address };
                Some(self.handles(word, self.words[index - 1].min(count), show))
            }
            _ => None,
        };
        filled.map_or_else(|| address(word), |text| format!("[{text}]"))
    }

    pub fn result(&self, result: u64, outcome: i32) -> String {
        let text = plain(self.function.signature.result, result);
        match self.function.signature.status_place() {
            StatusPlace::Result => status(outcome),
            _ if outcome == 0 => text,
            _ if self.function.api == Api::Stdcl => text + " (failed)",
            _ => format!("{text} ({})", status(outcome)),
        }
    }

    /// Its name and type. `stringify!` may put a space after each star.
    fn parameter(&self, index: usize) -> (&'static str, String) {
        let Parameter { name, kind } = self.function.signature.parameters[index];
        (name, kind.replace("* ", "*"))
    }

    fn word(&self, parameter: &str) -> Option<u64> {
        Some(self.words[self.function.signature.position(parameter)?])
    }

    /// An item of the array that an argument points to.
    fn read<T>(&self, array: u64, index: usize) -> T {
        // SAFETY: the promise of `new`; callers keep to the type and length in the call's contract.
        unsafe { <*const T>::from_word(array).add(index).read_unaligned() }
    }

    fn handles(&self, array: u64, count: u64, show: fn(u64) -> String) -> String {
        let items =
            (0..count as usize).map(|index| show(self.read::<usize>(array, index).to_word()));
        list(items)
    }

    fn sizes(&self, array: u64, count: u64) -> String {
        self.handles(array, count, |size| size.to_string())
    }

    /// A string that ends at a NUL or after `length` bytes.
    fn text(&self, string: u64, length: usize) -> String {
        quoted(
            (0..length).map(|index| self.read::<u8>(string, index)).take_while(|&byte| byte != 0),
        )
    }

    /// The start of a program's first string.
    fn source(&self, strings: u64) -> String {
        let count = self.word("count").unwrap_or(0);
        let first = if count == 0 { 0 } else { self.read::<usize>(strings, 0).to_word() };
        if first == 0 {
            return address(strings);
        }
        let lengths = self.word("lengths").filter(|&lengths| lengths != 0);
        let length =
            lengths.map(|lengths| self.read::<usize>(lengths, 0)).filter(|&length| length != 0);
        let rest = if count > 1 { ", ..." } else { "" };
        format!("{{{}{rest}}}", self.text(first, length.unwrap_or(usize::MAX)))
    }

    fn properties<T: Word>(&self, array: u64) -> String {
        let item = |index| self.read::<T>(array, index).to_word();
        let pairs = (0..).step_by(2).take_while(|&index| item(index) != 0);
        list(pairs.map(|index| values::property(item(index), item(index + 1))))
    }

    fn kernel_argument(&self, value: u64) -> String {
        let text = match self.word("arg_size") {
            Some(1) => self.read::<i8>(value, 0).to_string(),
            Some(2) => self.read::<i16>(value, 0).to_string(),
            Some(4) => scalar(self.read::<i32>(value, 0).into(), 4),
            Some(8) => scalar(self.read(value, 0), 8),
            _ => return address(value),
        };
        format!("[{text}]")
    }

    /// The arguments of `clforka`, each a `struct __stdcl_arg`.
    fn argument_list(&self, array: u64, count: u64) -> String {
        #[repr(C)]
        struct Argument {
            value: usize,
            size: usize,
            kind: std::ffi::c_int,
        }
        let show = |index| {
            let Argument { value, size, kind } = self.read(array, index);
            let value = value.to_word();
            match (plain("ValueKind", kind as u64).as_str(), size) {
                ("pointer" | "object", _) => address(self.read::<usize>(value, 0).to_word()),
                ("real", 4) => format!("{:?}f", self.read::<f32>(value, 0)),
                ("real", 8) => format!("{:?}", self.read::<f64>(value, 0)),
                (sign @ ("signed" | "unsigned"), 1..=8) => {
                    let bits = (0..size).fold(0, |bits, at| {
                        bits | u64::from(self.read::<u8>(value, at)) << (8 * at)
                    });
                    let unused = 64 - 8 * size;
                    if sign == "signed" {
                        ((bits as i64) << unused >> unused).to_string()
                    } else {
                        bits.to_string()
                    }
                }
                _ => format!("<{size} bytes>"),
            }
        };
        list((0..count as usize).map(show))
    }

    /// What a query has written, if it is a string or one number.
    fn answer(&self, value: u64) -> Option<String> {
        let (what, room) = (self.word("what")?, self.word("room")? as usize);
        let written =
            self.word("size_ret").filter(|&size| size != 0).map(|size| self.read(size, 0));
        let size = written.map_or(room, |written: usize| written.min(room));
        if values::is_text(what) {
            return Some(self.text(value, size));
        }
        match size {
            4 => Some(values::answer(what, self.read::<u32>(value, 0).into())),
            8 => Some(values::answer(what, self.read(value, 0))),
            _ => None,
        }
    }

    /// A `clndrange_t`: the dimensions, then four offsets, global sizes and local sizes.
    fn range(&self, range: u64) -> String {
        let dimensions = self.read::<usize>(range, 0).min(4);
        let part = |first| {
            list((0..dimensions).map(|axis| self.read::<usize>(range, first + axis).to_string()))
        };
        format!("{{offset={}, global={}, local={}}}", part(1), part(5), part(9))
    }
}

/// A value that needs nothing read from memory.
fn plain(kind: &str, word: u64) -> String {
    match kind {
        "()" => "void".into(),
        "VaList" => "...".into(),
        "ValueKind" => {
            let names = ["bytes", "pointer", "object", "signed", "unsigned", "real"];
            names.get(word as usize).copied().unwrap_or("vector").into()
        }
        "usize" if word == usize::MAX.to_word() => "-1".into(),
        "usize" | "cl_uint" | "c_uint" | "cl_GLuint" => word.to_string(),
        "cl_int" | "c_int" | "i64" | "cl_GLint" => word.cast_signed().to_string(),
        "f32" => format!("{:?}", f32::from_word(word)),
        "f64" => format!("{:?}", f64::from_word(word)),
        "cl_bool" => if word == 0 { "CL_FALSE" } else { "CL_TRUE" }.into(),
        "cl_kernel" => kernel(word),
        "Context" => context_name(word).map_or_else(|| address(word), String::from),
        "Operation" => {
            values::named(names::OPERATIONS, word).map_or_else(|| word.to_string(), String::from)
        }
        "cl_mem_object_type"
        | "cl_buffer_create_type"
        | "cl_addressing_mode"
        | "cl_filter_mode" => constant(word),
        _ => names::flags_of(kind).map_or_else(|| address(word), |names| flags(names, word)),
    }
}
