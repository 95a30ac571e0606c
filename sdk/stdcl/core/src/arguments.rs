//! Setting a kernel's arguments and launching it.

use crate::context::Context;
use crate::error::{Error, Result};
use crate::kernel::Range;
use crate::library::{Handles, Instance};
use crate::memory::{Block, Shape};
use crate::parameter::{Converted, Parameter, ValueKind};
use crate::queue::{Completion, Kinds, Ownership, Queue};
use crate::signature::Signature;
use coprthr_opencl_client::{self as cl, Object, call};
use coprthr_support::sync::lock;
use opencl_sys::{CL_INVALID_KERNEL_ARGS, CL_KERNEL_NUM_ARGS, cl_event, cl_kernel};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// The kernels of STDCL's own programs, by their first OpenCL object.
type Known = BTreeMap<usize, Registered>;

struct Registered {
    instances: Weak<[Instance]>,
    /// By argument, the flag of a block that a launch may write.
    written: Vec<Option<Arc<AtomicBool>>>,
    /// By argument, whether STDCL has set it.
    is_set: Vec<bool>,
}

/// Kernels made by raw OpenCL calls are allowed too, so the lock is chosen by address.
fn lock_kernel(kernel: cl_kernel) -> MutexGuard<'static, Known> {
    static LOCKS: [Mutex<Known>; 61] = [const { Mutex::new(BTreeMap::new()) }; 61];
    lock(&LOCKS[kernel as usize % LOCKS.len()])
}

/// Lets [`Arguments`] find the kernel's parameters, and its objects on other platforms.
pub(crate) fn register(handles: &Handles) {
    let kernel = handles[0].handle.raw();
    let mut known = lock_kernel(kernel);
    known.retain(|_, other| other.instances.strong_count() > 0);
    let fresh =
        || Registered { instances: Arc::downgrade(handles), written: vec![], is_set: vec![] };
    known.entry(kernel as usize).or_insert_with(fresh);
}

/// The sole right to change and launch a kernel, which OpenCL leaves to its callers to arrange.
pub struct Arguments<'a> {
    context: &'a Context,
    kernel: cl_kernel,
    /// `None` for a kernel made by raw OpenCL calls.
    instances: Option<Handles>,
    known: RefCell<MutexGuard<'static, Known>>,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// `kernel` is null, or an OpenCL kernel that outlives the result.
    #[inline]
    pub unsafe fn of(context: &'a Context, kernel: cl_kernel) -> Result<Self> {
        if kernel.is_null() {
            return Err(Error::invalid("the kernel is NULL; check what clsym returned"));
        }
        let (known, groups) = (lock_kernel(kernel), context.groups().len());
        let instances = known.get(&(kernel as usize)).and_then(|known| known.instances.upgrade());
        if groups > 1 && instances.as_ref().is_none_or(|all| all.len() != groups) {
            return Err(Error::invalid("the kernel is not from clsym on this context"));
        }
        Ok(Self { context, kernel, instances, known: known.into() })
    }

    /// Passes a value. A number is converted to the parameter's type, and a mismatch is an error.
    ///
    /// # Safety
    /// Where the parameter's type is not known, the value has it. A handle is alive.
    #[inline]
    pub unsafe fn pass(&self, index: u32, kind: ValueKind, bytes: &[u8]) -> Result<()> {
        self.in_each_group(index, |group, kernel| {
            let converted = match kind {
                ValueKind::Bytes => None,
                _ => self.with_parameter(group, index, |parameter| parameter.admit(kind, bytes))?,
            };
            let bytes = converted.as_ref().map_or(bytes, Converted::bytes);
            // SAFETY: the caller's promise.
            Ok(unsafe { kernel.set_bytes(index, bytes) }?)
        })
    }

    /// Passes a pointer that is `offset` bytes into a block.
    #[inline]
    pub fn pass_block(&self, index: u32, block: &Block, offset: usize) -> Result<()> {
        let is_read_only = self.with_parameter(0, index, |parameter| {
            parameter.admit(ValueKind::Pointer, &[]).map(|_| parameter.is_read_only)
        });
        let is_read_only = is_read_only.map_err(|cause| self.blame(index, cause))?;
        match offset {
            0 => self.set_memory(index, block)?,
            _ => self.set_part(index, block, offset)?,
        }
        if !is_read_only {
            block.state().written_flag().into_iter().for_each(|flag| self.will_write(index, flag));
        }
        Ok(())
    }

    #[inline]
    fn will_write(&self, index: u32, flag: &Arc<AtomicBool>) {
        let (mut known, index) = (self.known.borrow_mut(), index as usize);
        match known.get_mut(&(self.kernel as usize)).filter(|_| self.instances.is_some()) {
            Some(Registered { written, .. }) => {
                written.resize(written.len().max(index + 1), None);
                written[index] = Some(flag.clone());
            }
            // Nothing is remembered of such a kernel, so this counts as its launch.
            None => flag.store(true, Relaxed),
        }
    }

    fn set_part(&self, index: u32, block: &Block, offset: usize) -> Result<()> {
        self.in_each_group(index, |group, kernel| {
            let (group, mut state) = (&self.context.groups()[group], block.state());
            if state.shape() != Shape::Buffer {
                return Err(Error::invalid("the pointer is inside an image; pass its start"));
            }
            let whole = state.memory_in(group)?;
            // SAFETY: the kernel and both memory objects are alive.
            unsafe {
                if group
                    .set_buffer_offset()
                    .is_some_and(|set| set(kernel.raw(), index, whole, offset) == 0)
                {
                    return Ok(());
                }
                Ok(kernel.set_object(index, state.part_in(group, offset, block.bytes())?)?)
            }
        })
    }

    #[inline]
    fn with_parameter<T: Default>(
        &self,
        group: usize,
        index: u32,
        visit: impl FnOnce(&Parameter) -> Result<T>,
    ) -> Result<T> {
        let (kernel, own) = (self.in_group(group), OnceCell::new());
        let signature = match &self.instances {
            Some(all) => &all[group].signature,
            None => own.get_or_init(|| Signature::new(&kernel, None)),
        };
        let parameter = signature.parameter(&self.context.groups()[group], &kernel, index);
        // The driver reports an index that is too large.
        parameter.map_or_else(|| Ok(T::default()), visit)
    }

    /// Passes `size` bytes by value; with a null `value`, local memory or a null buffer.
    ///
    /// # Safety
    /// `value` is null or readable, and is of the parameter's type.
    #[inline]
    pub unsafe fn set_value(&self, index: u32, value: *const c_void, size: usize) -> Result<()> {
        self.in_each_group(index, |_, kernel| {
            // SAFETY: the caller's promise.
            Ok(unsafe { call!(clSetKernelArg(kernel.raw(), index, size, value)) }?)
        })
    }

    /// Passes a block to a parameter that is known to take one.
    #[inline]
    pub fn set_memory(&self, index: u32, block: &Block) -> Result<()> {
        let state = block.state();
        self.in_each_group(index, |group, kernel| {
            let memory = state.memory_in(&self.context.groups()[group])?;
            // SAFETY: the value is a live memory object.
            Ok(unsafe { kernel.set_object(index, memory) }?)
        })
    }

    /// Enqueues the kernel with the arguments that it has now.
    ///
    /// # Safety
    /// As for [`crate::Kernel::launch`].
    #[inline]
    pub unsafe fn launch(
        self,
        device: usize,
        range: &Range,
        completion: Completion,
    ) -> Result<cl_event> {
        let queue = self.context.queue(device)?;
        let dimensions = range.dimensions;
        if !(1..=4).contains(&dimensions) {
            return Err(Error::invalid(format!("a range has 1 to 4 dimensions, not {dimensions}")));
        }
        let local = if range.local[0] == 0 { &[] } else { &range.local[..dimensions] };
        let sizes = [&range.offset[..dimensions], &range.global[..dimensions], local];
        let mut event = ptr::null_mut();
        // An event would add a tenth to the cost of a small launch, so one is made only to be used.
        let wanted = (completion != Completion::Wait).then_some(&mut event);
        // SAFETY: the caller vouches for the kernel.
        unsafe { queue.handle.launch(&self.in_group(queue.group), sizes, wanted) }
            .map_err(|error| self.with_unset_argument(error.into()))?;
        let known = self.known.into_inner();
        let written =
            known.get(&(self.kernel as usize)).into_iter().flat_map(|known| &known.written);
        written.flatten().for_each(|flag| flag.store(true, Relaxed));
        drop(known);
        if completion == Completion::Wait {
            return queue.finish().map(|()| event);
        }
        // SAFETY: the event was just made on this queue.
        unsafe { queue.complete(event, Kinds::Kernels, completion) }
    }

    /// Launches and waits. Only the kernel's own event is sure to tell if it failed to run.
    ///
    /// # Safety
    /// As for [`crate::Kernel::launch`].
    pub unsafe fn run(self, device: usize, range: &Range) -> Result<()> {
        // SAFETY: the caller's promise; the kept event is ours to release.
        unsafe {
            Queue::wait_for_event(
                self.launch(device, range, Completion::WaitAndKeep)?,
                Ownership::Release,
            )
        }
    }

    /// A driver does not say which argument is missing.
    #[cold]
    fn with_unset_argument(&self, error: Error) -> Error {
        let (known, kernel) = (self.known.borrow(), self.in_group(0));
        let registered = known.get(&(self.kernel as usize)).filter(|_| self.instances.is_some());
        let count: u32 = kernel.info(CL_KERNEL_NUM_ARGS).value();
        let unset = registered.and_then(|Registered { is_set, .. }| {
            (0..count).find(|&index| is_set.get(index as usize) != Some(&true))
        });
        match unset.filter(|_| error.status() == Some(CL_INVALID_KERNEL_ARGS)) {
            Some(index) => {
                let name = self.with_parameter(0, index, |parameter| Ok(parameter.name.clone()));
                Error::Unset { kernel: kernel.name(), index, name: name.unwrap_or_default() }
            }
            None => error,
        }
    }

    /// Says which argument of which kernel `cause` is about.
    #[cold]
    pub fn blame(&self, index: u32, cause: Error) -> Error {
        Error::Argument { kernel: self.in_group(0).name(), index, cause: Box::new(cause) }
    }

    #[inline]
    fn in_group(&self, group: usize) -> ManuallyDrop<cl::Kernel> {
        let raw = self.instances.as_ref().map_or(self.kernel, |all| all[group].handle.raw());
        // SAFETY: the kernel outlives `self`, and no caller keeps the result.
        unsafe { cl::Kernel::borrow_raw(raw) }
    }

    #[inline]
    fn in_each_group(
        &self,
        index: u32,
        set: impl Fn(usize, &cl::Kernel) -> Result<()>,
    ) -> Result<()> {
        (0..self.context.groups().len())
            .try_for_each(|group| set(group, &self.in_group(group)))
            .map_err(|cause| self.blame(index, cause))?;
        // The earlier argument is gone.
        let mut known = self.known.borrow_mut();
        if let Some(Registered { written, is_set, .. }) = known.get_mut(&(self.kernel as usize)) {
            let index = index as usize;
            written.get_mut(index).into_iter().for_each(|flag| *flag = None);
            is_set.resize(is_set.len().max(index + 1), false);
            is_set[index] = true;
        }
        Ok(())
    }
}
