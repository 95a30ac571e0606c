//! Runs one CLETE assignment: attaches and copies its arrays as the mode requires, and falls
//! back on the header's host loop wherever no device can do the work.

use crate::c_text;
use crate::context::Cp;
use crate::errors::attempt;
use crate::launch::{Argument, set_all};
use crate::memory::Allocation;
use std::ffi::{c_char, c_int, c_void};
use std::sync::{Arc, Mutex, PoisonError};
use stdcl::memory::{Contents, Direction};
use stdcl::{Arguments, Completion, Context, Result};

/// Any work-group size up to this divides the range, whose tail the kernel skips.
const RANGE_MULTIPLE: usize = 256;

struct Array {
    allocation: Arc<Allocation>,
    /// The context that the program had attached it to.
    home: Option<Context>,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __stdcl_evaluate(
    preferred: Cp<'_>,
    is_fullauto: c_int,
    source: *const c_char,
    items: usize,
    count: usize,
    list: *const Argument,
    on_host: unsafe extern "C" fn(*const c_void),
    assignment: *const c_void,
) {
    // Threads may share an operand, which one must not detach under another.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let is_fullauto = is_fullauto != 0;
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
            let ran =
                attempt("CLETE", || on_device(context, is_fullauto, &source, items, list, &arrays));
            arrays
                .iter()
                .filter(|array| array.home.is_none() && array.is_attached())
                .try_for_each(|array| array.allocation.block.detach())?;
            if ran == Ok(true) {
                return Ok(());
            }
        }
        let on_devices = || arrays.iter().filter(|_| !is_fullauto);
        on_devices().try_for_each(|array| array.sync_at_home(Direction::ToHost))?;
        on_host(assignment);
        on_devices().take(1).try_for_each(|target| target.sync_at_home(Direction::ToDevice))
    });
    // An assignment has no way to report, and must not pass for done.
    if outcome.is_err() {
        std::process::exit(1);
    }
}

/// Returns whether there was a kernel to run. The target is the first array.
unsafe fn on_device(
    context: &Context,
    is_fullauto: bool,
    source: &str,
    items: usize,
    list: &[Argument],
    arrays: &[Array],
) -> Result<bool> {
    let Some(kernel) = context.generated_kernel(source, "clete_assign")? else { return Ok(false) };
    // SAFETY: the program is inside the assignment, so nothing else uses its arrays; the header
    // made the source and the arguments together.
    unsafe {
        for Array { allocation, home } in arrays {
            if home.is_none() {
                allocation.block.attach(context, Contents::FromHost)?;
            } else if is_fullauto {
                allocation.block.sync(context, 0, Direction::ToDevice, Completion::Wait)?;
            }
        }
        let arguments = Arguments::of(context, kernel.raw())?;
        set_all(&arguments, list)?;
        arguments.run(0, &items.next_multiple_of(RANGE_MULTIPLE).into())?;
        if is_fullauto || arrays[0].home.is_none() {
            arrays[0].allocation.block.sync(context, 0, Direction::ToHost, Completion::Wait)?;
        }
    }
    Ok(true)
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
