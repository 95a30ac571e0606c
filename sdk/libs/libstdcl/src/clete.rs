//! Runs one CLETE assignment: attaches and copies its arrays as the mode requires, and falls
//! back on the header's host loop wherever no device can do the work.

use crate::c_text;
use crate::context::Cp;
use crate::errors::attempt;
use crate::launch::Argument;
use crate::memory::Allocation;
use coprthr_support::sync::lock;
use std::ffi::{c_char, c_int, c_void};
use std::sync::{Arc, Mutex};
use stdcl::memory::{Contents, Direction};
use stdcl::{Arguments, Completion, Context, Kernel, Result};

/// Any work-group size up to this divides the range, whose tail the kernel skips.
const RANGE_MULTIPLE: usize = 256;

// The bits of `mode`.
const FULLAUTO: c_int = 1;
const CALLER_THROWS: c_int = 2;

struct Array {
    allocation: Arc<Allocation>,
    /// The context that the program had attached it to.
    home: Option<Context>,
}

/// Returns 0, or -1 after a failure.
#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_evaluate(
    preferred: Cp<'_>,
    mode: c_int,
    source: *const c_char,
    items: usize,
    count: usize,
    list: *const Argument,
    on_host: unsafe extern "C" fn(*const c_void),
    assignment: *const c_void,
) -> c_int {
    // Threads may share an operand, which one must not detach under another.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = lock(&ONE_AT_A_TIME);
    let is_fullauto = mode & FULLAUTO != 0;
    // SAFETY: the header passes a C string or null, `count` arguments, and a loop for `assignment`.
    let outcome = attempt("CLETE", || unsafe {
        let (source, list) = (c_text(source), std::slice::from_raw_parts(list, count));
        let arrays = list
            .iter()
            .filter_map(|argument| argument.pointer())
            .map(Array::at)
            .collect::<Result<Vec<_>>>()?;
        // The program's own queue keeps its transfers in order with the kernel. In SEMIAUTO, a
        // program that attached nothing has its data on the host.
        let mut homes = arrays.iter().filter_map(|array| array.home.as_ref());
        let context = homes.next().or(preferred.get().ok().filter(|_| is_fullauto));
        if let Some(context) = context.filter(|context| {
            !source.is_empty() && homes.all(|home| home.shares_memory_with(context))
        }) {
            let ready = attempt("CLETE", || prepare(context, is_fullauto, &source, &arrays));
            // A kernel that fails may have changed the target, so the host cannot start again.
            let ran = ready
                .ok()
                .flatten()
                .map(|kernel| run(&kernel, context, is_fullauto, items, list, &arrays));
            arrays
                .iter()
                .filter(|array| array.home.is_none() && array.is_attached())
                .try_for_each(|array| array.allocation.block.detach())?;
            if let Some(outcome) = ran {
                return outcome;
            }
        }
        let on_devices = || arrays.iter().filter(|_| !is_fullauto);
        on_devices().try_for_each(|array| array.sync_at_home(Direction::ToHost))?;
        on_host(assignment);
        on_devices().take(1).try_for_each(|target| target.sync_at_home(Direction::ToDevice))
    });
    // If the caller does not look at the result, the assignment must not pass for done.
    if outcome.is_err() && mode & CALLER_THROWS == 0 {
        std::process::exit(1);
    }
    outcome.map_or(-1, |()| 0)
}

/// Returns the kernel, if there is one, with the arrays on its device.
///
/// # Safety
/// Nothing else uses the arrays.
unsafe fn prepare(
    context: &Context,
    is_fullauto: bool,
    source: &str,
    arrays: &[Array],
) -> Result<Option<Kernel>> {
    let Some(kernel) = context.generated_kernel(source, "clete_assign")? else { return Ok(None) };
    for Array { allocation, home } in arrays {
        if home.is_none() {
            allocation.block.attach(context, Contents::FromHost)?;
        } else if is_fullauto {
            // SAFETY: the caller's promise.
            unsafe { allocation.block.sync(context, 0, Direction::ToDevice, Completion::Wait) }?;
        }
    }
    Ok(Some(kernel))
}

/// The target is the first array.
unsafe fn run(
    kernel: &Kernel,
    context: &Context,
    is_fullauto: bool,
    items: usize,
    list: &[Argument],
    arrays: &[Array],
) -> Result<()> {
    // SAFETY: the program is inside the assignment, so nothing else uses its arrays; the header
    // made the source and the arguments together.
    unsafe {
        let arguments = Arguments::of(context, kernel.raw())?;
        for (argument, index) in list.iter().zip(0..) {
            match argument.pointer() {
                Some(array) => arguments.set_memory(index, &Allocation::around(array)?.block)?,
                None => arguments.set_value(index, argument.value, argument.size)?,
            }
        }
        arguments.run(0, &items.next_multiple_of(RANGE_MULTIPLE).into())?;
        let Array { allocation, home } = &arrays[0];
        allocation.block.state().set_device_result(true);
        if is_fullauto || home.is_none() {
            allocation.block.sync(context, 0, Direction::ToHost, Completion::Wait)?;
        }
    }
    Ok(())
}

impl Array {
    fn at(pointer: *const c_void) -> Result<Self> {
        let allocation = Allocation::around(pointer)?;
        let home = allocation.block.state().context().cloned();
        Ok(Self { allocation, home })
    }

    fn is_attached(&self) -> bool {
        self.allocation.block.state().context().is_some()
    }

    /// # Safety
    /// Nothing else uses the array.
    unsafe fn sync_at_home(&self, direction: Direction) -> Result<()> {
        let Some(home) = &self.home else { return Ok(()) };
        // SAFETY: the caller's promise.
        unsafe { self.allocation.block.sync(home, 0, direction, Completion::Wait) }.map(drop)
    }
}
