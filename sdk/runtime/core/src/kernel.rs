//! A kernel with its arguments, and the checks of a launch that devices rely on.

use crate::{
    Arg, Buffer, Device, DeviceInfo, ErrorKind, Executable, ImageLayout, KernelLaunch, NdRange,
    Program, Result, require,
};
use coprthr_abi::kernel::{ArgInfo, ArgKind, KernelInfo};
use coprthr_support::sync::lock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

pub struct Kernel {
    program: Arc<Program>,
    /// At least one.
    builds: Vec<Build>,
    args: Mutex<Vec<Slot>>,
}

#[derive(Clone)]
struct Build {
    device: Arc<dyn Device>,
    executable: Arc<dyn Executable>,
    index: usize,
}

/// A kernel does not keep its buffers alive; only a launch does.
#[derive(Clone)]
enum Slot {
    Unset,
    Plain(Arg),
    Buffer(Weak<Buffer>),
    /// With an offset into it.
    Inside(Weak<Buffer>, usize),
    /// With the allocation that it was in.
    Address(usize, Weak<Buffer>),
    Image(Weak<Buffer>, Arc<ImageLayout>),
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Self> {
        let executables = program.executables()?;
        let find = |(device, executable): &(usize, Arc<dyn Executable>)| {
            let index = executable.info().kernels.iter().position(|kernel| kernel.name == name)?;
            let (device, executable) = (program.devices()[*device].clone(), executable.clone());
            Some(Build { device, executable, index })
        };
        let builds: Vec<Build> = executables.iter().filter_map(find).collect();
        require!(!builds.is_empty(), UnknownKernel, "the program has no kernel `{name}`");
        // Only values must have one size; a device's pointers are its own affair.
        let kind = |arg: &ArgInfo| (arg.kind, (arg.kind == ArgKind::Value).then_some(arg.bytes));
        let kinds = |build: &Build| build.info().args.iter().map(kind).collect::<Vec<_>>();
        let agree = builds.len() == executables.len()
            && builds.iter().all(|build| kinds(build) == kinds(&builds[0]));
        require!(
            agree,
            InconsistentKernel,
            "kernel `{name}` differs between the program's devices"
        );
        builds.iter().for_each(|build| build.executable.expect_launch(build.index));
        let args = vec![Slot::Unset; builds[0].info().args.len()];
        program.kernel_objects.fetch_add(1, Relaxed);
        Ok(Self { program: program.clone(), builds, args: Mutex::new(args) })
    }

    /// What is the same on every device: the name and the arguments.
    pub fn signature(&self) -> &KernelInfo {
        self.builds[0].info()
    }

    pub fn info(&self, device: &Arc<dyn Device>) -> Result<&KernelInfo> {
        self.build_for(device).map(Build::info)
    }

    pub fn max_group_items(&self, device: &Arc<dyn Device>) -> Result<usize> {
        self.build_for(device).map(|build| build.executable.info().max_group_items[build.index])
    }

    /// The device's executable, and this kernel's index in it.
    pub fn executable(&self, device: &Arc<dyn Device>) -> Result<(&dyn Executable, usize)> {
        self.build_for(device).map(|build| (&*build.executable, build.index))
    }

    /// What the kernel declares, and its `__local` arguments as they are now.
    pub fn local_bytes(&self, device: &Arc<dyn Device>) -> Result<u64> {
        let slots = lock(&self.args);
        let args = slots
            .iter()
            .filter_map(|slot| if let Slot::Plain(arg) = slot { Some(arg) } else { None });
        Ok(local_bytes(self.info(device)?, args))
    }

    pub fn arg_info(&self, index: usize) -> Result<&ArgInfo> {
        let KernelInfo { name, args, .. } = self.signature();
        let count = args.len();
        require!(index < count, ArgumentIndex, "kernel `{name}` has only {count} arguments");
        Ok(&args[index])
    }

    pub fn set_arg(&self, index: usize, arg: Arg) -> Result<()> {
        let ArgInfo { name, type_name, kind, bytes, .. } = self.arg_info(index)?;
        let slot = match (kind, arg) {
            (ArgKind::Value, Arg::Value(value)) => {
                let given = value.len();
                let fits = given == *bytes as usize || *bytes == 0;
                require!(fits, ArgumentSize, "`{type_name} {name}` has {bytes} bytes, not {given}");
                Slot::Plain(Arg::Value(value))
            }
            (ArgKind::Global | ArgKind::Constant, Arg::Buffer(buffer)) => {
                Slot::Buffer(Arc::downgrade(&buffer))
            }
            (ArgKind::Global | ArgKind::Constant, Arg::Address(address, Some(allocation))) => {
                Slot::Address(address, Arc::downgrade(&allocation))
            }
            (ArgKind::Image(_), Arg::Image(buffer, layout)) => {
                require!(
                    layout.bytes() <= buffer.bytes(),
                    ArgumentValue,
                    "`{name}` exceeds its buffer"
                );
                Slot::Image(Arc::downgrade(&buffer), layout)
            }
            (ArgKind::Global | ArgKind::Constant, arg @ (Arg::Null | Arg::Address(..)))
            | (ArgKind::Local, arg @ Arg::Local(_))
            | (ArgKind::Sampler, arg @ Arg::Sampler(_)) => Slot::Plain(arg),
            _ => {
                return Err(ErrorKind::ArgumentValue
                    .because(format!("the value does not suit `{type_name} {name}`")));
            }
        };
        lock(&self.args)[index] = slot;
        Ok(())
    }

    /// Passes the address that is `offset` bytes into a buffer.
    pub fn set_arg_inside(&self, index: usize, buffer: &Arc<Buffer>, offset: usize) -> Result<()> {
        require!(offset <= buffer.bytes(), ArgumentValue, "the offset is past the buffer's end");
        self.set_arg(index, Arg::Buffer(buffer.clone()))?;
        lock(&self.args)[index] = Slot::Inside(Arc::downgrade(buffer), offset);
        Ok(())
    }

    /// Captures the arguments as they are now, and checks them and the range.
    ///
    /// # Safety
    /// A kernel is native code, which nothing confines. Given these arguments and this range, it
    /// must keep to its buffers, and to memory that is valid until the launch has finished.
    pub unsafe fn launch(
        &self,
        device: &Arc<dyn Device>,
        mut range: NdRange,
    ) -> Result<KernelLaunch> {
        let build = self.build_for(device)?;
        let (info, limits) = (build.info(), device.info());
        let (name, args) = (&info.name, self.capture_args(limits)?);
        let required = info.required_local_size.map(|size| size.map(|extent| extent as usize));
        range.local = range.local.or(required);
        check_range(&range)?;
        let max_items = build.executable.info().max_group_items[build.index];
        require!(
            max_items > 0,
            OutOfResources,
            "the private memory of kernel `{name}` is too large"
        );
        if let Some(local) = range.local {
            let is_allowed = required.is_none_or(|required| required == local);
            require!(is_allowed, GroupSize, "kernel `{name}` requires groups of {required:?}");
            check_group(info, limits, max_items, range.global, local)?;
        }
        let (needed, offered) = (local_bytes(info, args.iter()), limits.local_memory_bytes);
        require!(
            needed <= offered,
            OutOfResources,
            "kernel `{name}` needs {needed} bytes of local memory and the device has {offered}"
        );
        build.executable.make_ready(build.index)?;
        let (executable, kernel) = (build.executable.clone(), build.index);
        Ok(KernelLaunch { executable, kernel, args, range, all_at_once: false })
    }

    fn capture_args(&self, device: &DeviceInfo) -> Result<Vec<Arg>> {
        let slots = lock(&self.args);
        let mut args = Vec::with_capacity(slots.len());
        for (index, slot) in slots.iter().enumerate() {
            let fault = |kind: ErrorKind, what| {
                let (kernel, arg) = (&self.signature().name, &self.signature().args[index].name);
                kind.because(format!("argument {index} (`{arg}`) of kernel `{kernel}` {what}"))
            };
            let alive = |buffer: &Weak<Buffer>| {
                buffer
                    .upgrade()
                    .ok_or_else(|| fault(ErrorKind::ReleasedBuffer, "has been released"))
            };
            args.push(match slot {
                Slot::Unset => return Err(fault(ErrorKind::ArgumentsUnset, "is not set")),
                Slot::Plain(arg) => arg.clone(),
                Slot::Buffer(buffer) => Arg::Buffer(alive(buffer)?),
                Slot::Inside(buffer, offset) => {
                    let whole = alive(buffer)?;
                    match whole.host_memory().filter(|_| device.shares_host_memory) {
                        // A checked kernel may then reach the part before it too.
                        Some(memory) => Arg::Address(memory.address(*offset) as usize, Some(whole)),
                        None => Arg::Buffer(whole.part(*offset, whole.bytes() - offset)?),
                    }
                }
                Slot::Address(address, allocation) => Arg::Address(*address, allocation.upgrade()),
                Slot::Image(buffer, layout) => Arg::Image(alive(buffer)?, layout.clone()),
            });
        }
        Ok(args)
    }

    fn build_for(&self, device: &Arc<dyn Device>) -> Result<&Build> {
        let build = self.builds.iter().find(|build| Arc::ptr_eq(&build.device, device));
        build.ok_or_else(|| {
            ErrorKind::NotBuilt.because("the program has not been built for this device")
        })
    }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        self.program.kernel_objects.fetch_add(1, Relaxed);
        let args = Mutex::new(lock(&self.args).clone());
        Self { program: self.program.clone(), builds: self.builds.clone(), args }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernel_objects.fetch_sub(1, Relaxed);
    }
}

impl Build {
    fn info(&self) -> &KernelInfo {
        &self.executable.info().kernels[self.index]
    }
}

fn local_bytes<'a>(info: &KernelInfo, args: impl Iterator<Item = &'a Arg>) -> u64 {
    let sizes = args.filter_map(Arg::local_bytes).map(|bytes| bytes as u64);
    sizes.fold(info.local_bytes, u64::saturating_add)
}

fn check_range(NdRange { dimensions, global, offset, .. }: &NdRange) -> Result<()> {
    require!((1..=3).contains(dimensions), InvalidValue, "a range has 1 to 3 dimensions");
    let items = global.iter().try_fold(1usize, |items, &size| items.checked_mul(size));
    require!(
        items.is_some(),
        GlobalSize,
        "a range of {global:?} has more work-items than size_t can count"
    );
    let fits = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
    require!(fits, GlobalOffset, "a range of {global:?} at {offset:?} ends beyond size_t");
    Ok(())
}

fn check_group(
    info: &KernelInfo,
    limits: &DeviceInfo,
    max_items: usize,
    global: [usize; 3],
    local: [usize; 3],
) -> Result<()> {
    let longest = limits.max_group_items;
    require!(
        local.iter().all(|&extent| extent <= longest),
        GroupExtent,
        "a group of {local:?} is longer than {longest}"
    );
    let items = local.into_iter().fold(1, usize::saturating_mul);
    require!(
        (1..=max_items).contains(&items),
        GroupSize,
        "a group of kernel `{}` has 1 to {max_items} work-items, not {local:?}",
        info.name
    );
    let divides = || (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
    require!(
        !info.needs_uniform_groups || divides(),
        GroupSize,
        "groups of {local:?} do not divide {global:?}; round the range up, or build with -cl-std=CL3.0"
    );
    Ok(())
}
