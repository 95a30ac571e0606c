//! STDCL's functions. When this library is preloaded they come before libstdcl's, and call those.

use crate::catalogue;
use crate::record::{Outcome, Record};
use crate::session::Session;
use coprthr_opencl_calls::signature;
use coprthr_opencl_calls::signature::{Signature, Word};
use opencl_sys::{cl_event, cl_kernel};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

// The names of these say how an argument is shown.
type Address = *const c_void;
type Context = Address;
type Range = Address;
type ArgumentList = Address;
type DeviceType = c_int;
type LoadFlags = c_int;
type MemoryFlags = c_int;
type EventFlags = c_int;
type Operation = c_int;
type ValueKind = c_int;
/// Every target passes a `va_list` as one word.
type VaList = Address;

macro_rules! interposed {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        pub const CALLS: &[Signature] = &[$(signature!($name($($argument: $type),*) -> $result)),*];

        $(#[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            const NAME: &CStr = signature::c_text(concat!(stringify!($name), "\0"));
            type Function = unsafe extern "C" fn($($type),*) -> $result;
            static NEXT: LazyLock<usize> = LazyLock::new(|| find(libc::RTLD_NEXT, NAME));
            // SAFETY: the contract of `stdcl.h`, which this row repeats.
            unsafe {
                let next = std::mem::transmute::<usize, Option<Function>>(*NEXT);
                let call = || next.map_or(0, |next| next($($argument),*).to_word());
                Word::from_word(traced(NAME, &[$($argument.to_word()),*], &call))
            }
        })*
    };
}

#[rustfmt::skip]
interposed! {
    stdcl_init() -> ();
    init_stdcl() -> ();
    clgetndev(cp: Context) -> c_uint;
    clstat(cp: Context, info: Address) -> c_int;
    clgetdevinfo(cp: Context, info: Address) -> c_int;
    clfreport_devinfo(file: Address, count: usize, info: Address) -> ();
    clcontext_create(platforms: *const c_char, kind: DeviceType, most: usize, extra: Address, lock_key: c_int) -> Context;
    clcontext_create_stdnpu(platforms: *const c_char, kind: DeviceType, most: usize, extra: Address, lock_key: c_int) -> Context;
    clcontext_destroy(cp: Context) -> c_int;

    clopen(cp: Context, file: *const c_char, flags: LoadFlags) -> Address;
    clsopen(cp: Context, source: *const c_char, flags: LoadFlags) -> Address;
    clload(cp: Context, source: Address, size: usize, flags: LoadFlags) -> Address;
    clloadb(cp: Context, count: c_int, binaries: Address, sizes: Address, flags: LoadFlags) -> Address;
    clbuild(cp: Context, program: Address, options: *const c_char, flags: LoadFlags) -> Address;
    clsym(cp: Context, program: Address, name: *const c_char, flags: LoadFlags) -> cl_kernel;
    clclose(cp: Context, program: Address) -> c_int;

    clmalloc(cp: Context, size: usize, flags: MemoryFlags) -> Address;
    clmrealloc(cp: Context, memory: Address, size: usize, flags: MemoryFlags) -> Address;
    clfree(memory: Address) -> c_int;
    clsizeofmem(memory: Address) -> usize;
    clmattach(cp: Context, memory: Address) -> c_int;
    clmdetach(memory: Address) -> c_int;
    clmsync(cp: Context, device: c_uint, memory: Address, flags: EventFlags) -> cl_event;
    clmcopy(cp: Context, device: c_uint, from: Address, to: Address, flags: EventFlags) -> cl_event;
    clmemptr(cp: Context, memory: Address) -> Address;
    clmctl_va(memory: Address, operation: Operation, rest: VaList) -> c_int;
    clglmalloc(cp: Context, object: c_uint, target: c_uint, level: c_int, flags: MemoryFlags) -> Address;
    clglmsync(cp: Context, device: c_uint, memory: Address, flags: EventFlags) -> cl_event;

    __stdcl_arg_set(cp: Context, kernel: cl_kernel, index: c_uint, arg_size: usize, arg_value: Address) -> c_int;
    __stdcl_arg_pass(cp: Context, kernel: cl_kernel, index: c_uint, arg_size: usize, arg_value: Address, kind: ValueKind) -> c_int;
    clarg_set_global(cp: Context, kernel: cl_kernel, index: c_uint, memory: Address) -> usize;
    clarg_set_local(cp: Context, kernel: cl_kernel, index: c_uint, size: usize) -> c_int;
    clfork(cp: Context, device: c_uint, kernel: cl_kernel, range: Range, flags: EventFlags) -> cl_event;
    __stdcl_fork_with(cp: Context, device: c_uint, kernel: cl_kernel, range: Range, flags: EventFlags, count: usize, list: ArgumentList) -> cl_event;
    __stdcl_bound_kernel(cp: Context, symbol: *const c_char) -> cl_kernel;
    __stdcl_evaluate(cp: Context, mode: c_int, source: *const c_char, items: usize, count: usize, list: Address, on_host: Address, assignment: Address) -> c_int;
    __stdcl_container_copy(to: Address, from: Address, size: usize, is_semiauto: c_int) -> c_int;
    __stdcl_container_fetch(memory: Address, size: usize) -> c_int;
    clwait(cp: Context, device: c_uint, flags: EventFlags) -> cl_event;
    clwaitev(cp: Context, device: c_uint, event: cl_event, flags: EventFlags) -> cl_event;
    clflush(cp: Context, device: c_uint, flags: EventFlags) -> c_int;

    __stdcl_f_arg_int(cp: Context, kernel: cl_kernel, index: c_uint, number: c_int) -> c_int;
    __stdcl_f_arg_long(cp: Context, kernel: cl_kernel, index: c_uint, number: i64) -> c_int;
    __stdcl_f_arg_float(cp: Context, kernel: cl_kernel, index: c_uint, number: f32) -> c_int;
    __stdcl_f_arg_double(cp: Context, kernel: cl_kernel, index: c_uint, number: f64) -> c_int;
    __stdcl_f_arg_global(cp: Context, kernel: cl_kernel, index: c_uint, memory: Address) -> c_int;
    __stdcl_f_attach(cp: Context, memory: Address) -> Address;
    __stdcl_f_detach(memory: Address) -> Address;
}

/// The name of a default context.
pub fn context_name(context: u64) -> Option<&'static str> {
    const NAMES: [&CStr; 5] = [c"stddev", c"stdcpu", c"stdgpu", c"stdacc", c"stdnpu"];
    static VARIABLES: LazyLock<[usize; 5]> =
        LazyLock::new(|| NAMES.map(|name| find(libc::RTLD_DEFAULT, name)));
    let holds_it = |&address: &usize| {
        // SAFETY: it is null or a variable of libstdcl, which is never unloaded.
        let variable = unsafe { (address as *const AtomicPtr<c_void>).as_ref() };
        variable.is_some_and(|variable| context != 0 && variable.load(Relaxed).to_word() == context)
    };
    NAMES[VARIABLES.iter().position(holds_it)?].to_str().ok()
}

/// # Safety
/// The words are valid arguments of the function `name`, and `call` calls it with them.
unsafe fn traced(name: &CStr, words: &[u64], call: &dyn Fn() -> u64) -> u64 {
    // Many calls return NULL when they succeed, so libstdcl is asked what failed.
    static FAILURES: LazyLock<usize> = LazyLock::new(|| find(libc::RTLD_NEXT, c"__stdcl_failures"));
    // SAFETY: the caller's promise, and the type that libstdcl gives the function.
    unsafe {
        let failures = std::mem::transmute::<usize, Option<extern "C" fn() -> c_uint>>(*FAILURES);
        let (Some(session), Some(function), Some(failures)) =
            (Session::get(), catalogue::named(name), failures)
        else {
            return call();
        };
        let earlier = failures();
        let record = Record::begin(session, function, words);
        let result = call();
        let (ended, status) = (session.shared.now(), (failures() != earlier).into());
        record.end(session, &Outcome { ended, result, status, command: None });
        result
    }
}

/// The address of a symbol of libstdcl, or 0. A plug-in's libstdcl is in no scope that we search.
fn find(scope: *mut c_void, name: &CStr) -> usize {
    const VERSIONED: &str = concat!("libstdcl.so.", env!("CARGO_PKG_VERSION_MAJOR"), "\0");
    let soname =
        if cfg!(target_os = "android") { c"libstdcl.so" } else { signature::c_text(VERSIONED) };
    // SAFETY: the names are C strings, and nothing is loaded.
    unsafe {
        let mut address = libc::dlsym(scope, name.as_ptr());
        if address.is_null() {
            let library = libc::dlopen(soname.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if !library.is_null() {
                address = libc::dlsym(library, name.as_ptr());
            }
        }
        address as usize
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_function_of_libstdcl_that_does_work_is_exported_here_too() {
        let names =
            |map: &'static str| map.lines().filter_map(|line| line.trim().strip_suffix(';'));
        let ours: Vec<_> = names(include_str!("../exports.map")).collect();
        for call in super::CALLS {
            assert!(ours.contains(&call.name.to_str().unwrap()), "{:?}", call.name);
        }
        let is_idle = |name: &str| {
            (name.starts_with("std") && name.len() == "stddev".len())
                || ["err", "_f_range", "_report_", "_failures", "__stdcl_start"]
                    .iter()
                    .any(|part| name.contains(part))
        };
        for name in names(include_str!("../../libstdcl/exports.map")) {
            assert!(ours.contains(&name) || is_idle(name), "{name} is not traced");
        }
    }
}
