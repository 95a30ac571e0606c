//! `CLCONTEXT`, and the default contexts.

use crate::c_text;
use crate::errors::{attempt, or_null, status};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Once, RwLock};
use stdcl::{Context, Error, Kernel, Result, Selection, Standard};

#[repr(C)]
pub struct ClContext {
    fields: Fields,
    pub context: Context,
    /// The kernels that `clexec` has asked for, by the text of their symbols.
    pub bound: RwLock<BTreeMap<Vec<u8>, Kernel>>,
    _lists: Lists,
}

/// What `stdcl.h` shows, in its order.
#[repr(C)]
struct Fields {
    context_id: c_uint,
    devtyp: cl_uint,
    ndev: cl_uint,
    nctx: cl_uint,
    dev: *const cl_device_id,
    cmdq: *const cl_command_queue,
    devctx: *const cl_context,
    devctxi: *const cl_uint,
    xxxctx: *const cl_context,
    platform_texts: [*const c_char; 5],
}

/// What the fields point into.
struct Lists {
    devices: Vec<cl_device_id>,
    queues: Vec<cl_command_queue>,
    device_contexts: Vec<cl_context>,
    device_groups: Vec<cl_uint>,
    contexts: Vec<cl_context>,
    texts: [CString; 5],
}

impl ClContext {
    fn leak(context: Context, context_id: c_uint) -> *mut Self {
        let (queues, groups) = (context.queues(), context.groups());
        let lists = Lists {
            devices: queues.iter().map(|queue| queue.device.raw()).collect(),
            queues: queues.iter().map(|queue| queue.raw()).collect(),
            device_contexts: queues.iter().map(|queue| groups[queue.group].raw()).collect(),
            device_groups: queues.iter().map(|queue| queue.group as cl_uint).collect(),
            contexts: groups.iter().map(|group| group.raw()).collect(),
            texts: [
                CL_PLATFORM_NAME,
                CL_PLATFORM_VENDOR,
                CL_PLATFORM_VERSION,
                CL_PLATFORM_PROFILE,
                CL_PLATFORM_EXTENSIONS,
            ]
            .map(|what| CString::new(groups[0].platform.text(what)).unwrap_or_default()),
        };
        let fields = Fields {
            context_id,
            devtyp: context.kind() as cl_uint,
            ndev: queues.len() as cl_uint,
            nctx: groups.len() as cl_uint,
            dev: lists.devices.as_ptr(),
            cmdq: lists.queues.as_ptr(),
            devctx: lists.device_contexts.as_ptr(),
            devctxi: lists.device_groups.as_ptr(),
            xxxctx: lists.contexts.as_ptr(),
            platform_texts: lists.texts.each_ref().map(|text| text.as_ptr()),
        };
        Box::into_raw(Box::new(Self { fields, context, bound: RwLock::default(), _lists: lists }))
    }
}

/// A `CLCONTEXT*` argument.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Cp<'a>(pub Option<&'a ClContext>);

impl<'a> Cp<'a> {
    #[inline]
    pub fn whole(self) -> Result<&'a ClContext> {
        self.0.ok_or_else(|| Error::invalid(why_null()))
    }

    #[inline]
    pub fn get(self) -> Result<&'a Context> {
        self.whole().map(|whole| &whole.context)
    }
}

#[cold]
fn why_null() -> &'static str {
    if cfg!(windows) && !DEFAULTS_SET.is_completed() {
        "the context is NULL, because stdcl_init() has not been called; on Windows, a DLL or a Fortran program must call it first"
    } else {
        "the context is NULL: it is disabled, or there is no such device; try stdcpu or stddev"
    }
}

macro_rules! default_contexts {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_upper_case_globals)]
        static $name: AtomicPtr<ClContext> = AtomicPtr::new(ptr::null_mut());
    )*};
}
default_contexts!(stddev stdcpu stdgpu stdrpu stdacc stdnpu);

const DEFAULTS: [(&AtomicPtr<ClContext>, Standard); 5] = [
    (&stddev, Standard::Dev),
    (&stdcpu, Standard::Cpu),
    (&stdgpu, Standard::Gpu),
    (&stdacc, Standard::Acc),
    (&stdnpu, Standard::Npu),
];

static DEFAULTS_SET: Once = Once::new();

/// The priority puts it before the constructors of a statically linked program.
#[cfg(unix)]
#[used]
#[unsafe(link_section = ".init_array.00101")]
static CONSTRUCTOR: extern "C" fn() = stdcl_init;

/// For the constructor in `stdcl_start.h`.
#[unsafe(no_mangle)]
extern "C" fn __stdcl_start(caller: *const c_void) {
    if !is_in_dll(caller) {
        stdcl_init();
    }
}

/// A DLL's constructors run under the loader's lock, where loading a driver can deadlock.
#[cfg(windows)]
fn is_in_dll(address: *const c_void) -> bool {
    use windows_sys::Win32::System::LibraryLoader::*;
    let flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let mut module = ptr::null_mut();
    // SAFETY: with these flags the address is only compared, and a null name means the program.
    unsafe {
        GetModuleHandleExW(flags, address.cast(), &mut module);
        module != GetModuleHandleW(ptr::null())
    }
}

#[cfg(not(windows))]
fn is_in_dll(_: *const c_void) -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn stdcl_init() {
    DEFAULTS_SET.call_once(|| {
        for (variable, which) in DEFAULTS {
            if let Ok(Some(context)) = attempt("stdcl_init", || Ok(Context::standard(which))) {
                variable
                    .store(ClContext::leak(context.clone(), which as c_uint), Ordering::Release);
            }
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn init_stdcl() {
    stdcl_init();
}

#[unsafe(no_mangle)]
extern "C" fn clgetndev(cp: Cp<'_>) -> cl_uint {
    cp.0.map_or(0, |cp| cp.fields.ndev)
}

#[repr(C)]
struct Stat {
    impid: cl_uint,
    ndev: cl_uint,
    nprg: cl_uint,
    nkrn: cl_uint,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clstat(cp: Cp<'_>, stat: *mut Stat) -> c_int {
    let (Some(cp), false) = (cp.0, stat.is_null()) else { return -1 };
    status("clstat", || {
        let (programs, kernels) = cp.context.program_and_kernel_counts();
        let impid = cp.context.groups()[0].platform.vendor() as cl_uint;
        // SAFETY: the caller gives room for one.
        unsafe {
            stat.write(Stat {
                impid,
                ndev: cp.fields.ndev,
                nprg: programs as cl_uint,
                nkrn: kernels as cl_uint,
            })
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clcontext_create(
    platforms: *const c_char,
    kind: c_int,
    max_devices: usize,
    extra: *const isize,
    lock_key: c_int,
) -> *mut ClContext {
    // SAFETY: the header's contract.
    or_null("clcontext_create", || unsafe {
        let context = Context::with_properties(
            &selection(platforms, kind, max_devices, lock_key),
            &properties(extra),
        )?;
        Ok(ClContext::leak(context, 0))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clcontext_create_stdnpu(
    platforms: *const c_char,
    kind: c_int,
    max_devices: usize,
    extra: *const isize,
    lock_key: c_int,
) -> *mut ClContext {
    // SAFETY: the header's contract.
    or_null("clcontext_create_stdnpu", || unsafe {
        let mut selection = selection(platforms, kind, max_devices, lock_key);
        selection.platforms = c_text(platforms).into();
        Ok(ClContext::leak(Context::spanning(&selection, &properties(extra))?, 0))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clcontext_destroy(cp: *mut ClContext) -> c_int {
    if cp.is_null() {
        return 0;
    }
    for (variable, _) in DEFAULTS {
        let _ = variable.compare_exchange(cp, ptr::null_mut(), Ordering::AcqRel, Ordering::Acquire);
    }
    // SAFETY: it came from `ClContext::leak`, and the caller is done with it.
    let whole = unsafe { Box::from_raw(cp) };
    status("clcontext_destroy", || {
        let outcome = whole.context.finish();
        whole.context.release_devices();
        outcome
    })
}

unsafe fn selection(
    platforms: *const c_char,
    kind: c_int,
    max_devices: usize,
    lock_key: c_int,
) -> Selection {
    let mut selection = Selection::of(kind.cast_unsigned().into());
    // SAFETY: it is a C string or null.
    let platforms = unsafe { c_text(platforms) };
    if !platforms.is_empty() {
        selection.platforms = platforms.into();
    }
    selection.max_devices = Some(max_devices).filter(|&max| max > 0);
    selection.lock_key = Some(lock_key).filter(|&key| key > 0);
    selection
}

unsafe fn properties(list: *const isize) -> Vec<[isize; 2]> {
    if list.is_null() {
        return Vec::new();
    }
    // SAFETY: the list is pairs, up to a key of 0.
    unsafe {
        (0..)
            .map(|pair| list.add(2 * pair))
            .take_while(|key| **key != 0)
            .map(|key| [*key, *key.add(1)])
            .collect()
    }
}
