//! The functions of `ocl_hook.h`, and the hooks that are installed.

use coprthr_opencl_calls::hook::{self, Hook, MAX_HOOKS, MODULES_VARIABLE, VERSION};
use coprthr_opencl_calls::signature::Signature;
use coprthr_opencl_config::variable;
use coprthr_support::clmesg;
use coprthr_support::sync::unpoisoned;
use libloading::Library;
use opencl_sys::{CL_INVALID_VALUE, CL_OUT_OF_RESOURCES, CL_SUCCESS, cl_int};
use std::cell::Cell;
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, RwLock};

/// Outermost first, each with the address that it was added by.
static HOOKS: RwLock<Vec<(usize, Hook)>> = RwLock::new(Vec::new());
/// It starts true, so that the first call loads the modules.
static MAY_EXIST: AtomicBool = AtomicBool::new(true);

thread_local!(static IS_IN_HOOK: Cell<bool> = const { Cell::new(false) });

#[inline(always)]
pub fn may_exist() -> bool {
    coprthr_support::config::HOOKS && MAY_EXIST.load(Relaxed)
}

/// # Safety
/// As for [`hook::around`].
#[cold]
#[inline(never)]
pub unsafe fn around(
    signature: &Signature,
    arguments: &mut [u64],
    call: &dyn Fn(&[u64]) -> (u64, cl_int),
) -> u64 {
    if IS_IN_HOOK.get() {
        return call(arguments).0;
    }
    load_modules();
    // A copy, so that no lock is held in a hook and each `before` gets its `after`.
    let mut hooks =
        [Hook { version: VERSION, before: None, after: None, user_data: ptr::null_mut() };
            MAX_HOOKS];
    let installed = unpoisoned(HOOKS.read());
    let count = hooks.iter_mut().zip(&*installed).map(|(copy, (_, hook))| *copy = *hook).count();
    drop(installed);
    // SAFETY: the caller's promise, and the header's contract for the hooks.
    unsafe {
        let invoke = |function: hook::Function, call, data| unhooked(|| function(call, data));
        hook::around(&hooks[..count], signature, arguments, invoke, call)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ocl_hook_add(hook: *const Hook) -> cl_int {
    load_modules();
    // SAFETY: the header's contract.
    unsafe { add(hook) }
}

#[unsafe(no_mangle)]
extern "C" fn ocl_hook_remove(hook: *const Hook) -> cl_int {
    load_modules();
    change(|hooks| match hooks.iter().position(|(address, _)| *address == hook.addr()) {
        Some(index) => {
            hooks.remove(index);
            CL_SUCCESS
        }
        None => CL_INVALID_VALUE,
    })
}

/// # Safety
/// `hook` is null or starts with its version.
unsafe fn add(hook: *const Hook) -> cl_int {
    // SAFETY: the caller's promise. The rest is read only if the version says what it is.
    let copy = unsafe { (!hook.is_null() && *hook.cast::<u32>() == VERSION).then(|| *hook) };
    let Some(copy) = copy else { return CL_INVALID_VALUE };
    change(|hooks| {
        if hooks.iter().any(|(address, _)| *address == hook.addr()) {
            return CL_INVALID_VALUE;
        }
        if hooks.len() == MAX_HOOKS {
            return CL_OUT_OF_RESOURCES;
        }
        hooks.push((hook.addr(), copy));
        CL_SUCCESS
    })
}

fn change<T>(edit: impl FnOnce(&mut Vec<(usize, Hook)>) -> T) -> T {
    let mut hooks = unpoisoned(HOOKS.write());
    let outcome = edit(&mut hooks);
    MAY_EXIST.store(!hooks.is_empty(), Relaxed);
    outcome
}

fn unhooked(work: impl FnOnce()) {
    IS_IN_HOOK.set(true);
    work();
    IS_IN_HOOK.set(false);
}

fn load_modules() {
    static LOADED: Once = Once::new();
    // A module that calls libocl while it is being loaded must not wait for itself.
    if IS_IN_HOOK.get() {
        return;
    }
    LOADED.call_once(|| {
        let list = variable(MODULES_VARIABLE).unwrap_or_default();
        for path in std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()) {
            unhooked(|| {
                if let Err(reason) = load_module(&path) {
                    clmesg!(Warning, "{MODULES_VARIABLE}: {} is skipped: {reason}", path.display());
                }
            });
        }
        change(|_| ());
    });
}

fn load_module(path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: the user named the library, and the header fixes the type of its function.
    let status = unsafe {
        let library = Box::leak(Box::new(Library::new(path)?));
        let module =
            library.get::<unsafe extern "C" fn(u32) -> *const Hook>(b"ocl_hook_module\0")?;
        let hook = module(VERSION);
        if hook.is_null() { CL_SUCCESS } else { add(hook) }
    };
    match status {
        CL_SUCCESS => Ok(()),
        CL_OUT_OF_RESOURCES => Err(format!("there are {MAX_HOOKS} hooks already").into()),
        _ => Err(format!("it is listed twice, or its hook is not of version {VERSION}").into()),
    }
}
