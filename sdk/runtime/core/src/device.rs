//! What a device must provide.

use crate::{
    ErrorKind, HostMemory, ImageFormat, ImageLayout, KernelLaunch, Operation, Result, Task,
};
use coprthr_abi::kernel::KernelInfo;
use coprthr_abi::request::{EXTENSIONS, FEATURES, Source};
use coprthr_abi::spirv::Support;
use coprthr_compiler_client::Tools;
use std::any::Any;
use std::sync::Arc;

/// Making a device, and asking about it, must not start a thread: both happen in constructors.
pub trait Device: Any + Send + Sync {
    fn info(&self) -> &DeviceInfo;

    /// Builds a program. A fault in the source is an `Ok` without a binary.
    fn build(&self, job: &BuildJob, options: &str) -> Result<Built>;

    /// Which builds can be done now. Finding out may start a process, so only a program that asks,
    /// or whose build has failed, should pay for it.
    fn tools(&self) -> Tools {
        if self.info().has_compiler { coprthr_compiler_client::tools() } else { Tools::None }
    }

    /// What a binary from outside is, if this device can use it.
    fn inspect(&self, binary: &[u8]) -> Result<BinaryKind>;

    fn load(&self, executable: &[u8]) -> Result<Arc<dyn Executable>>;

    /// Memory for every device of a context. It is asked of a device that shares the host's
    /// memory if the context has one, and such a device uses the program's own memory in place. So
    /// all devices must cope with [`HostMemory`].
    fn allocate(&self, bytes: usize, image: Option<&ImageLayout>) -> Result<Arc<dyn Memory>>;

    /// Does the task's operation, and calls [`Task::finish`] either before returning or later from
    /// any thread. A device that finishes later keeps the order of each [`Task::queue_id`].
    ///
    /// Kernels of the low-level API may wait for the host and for each other. So a copy without a
    /// queue must finish while kernels run, and write an aligned word in one piece; and launches
    /// of different queues must run side by side while there is room.
    fn start(&self, task: Task);

    /// Whether the operation is expected to take less time than waking a thread for it would.
    fn is_brief(&self, _operation: &Operation) -> bool {
        false
    }

    /// The size of the groups in which it would run a launch that names none, if it can tell.
    fn choose_local_size(&self, _launch: &KernelLaunch) -> Option<[usize; 3]> {
        None
    }

    /// A device with only some of this one's compute units.
    fn partition(&self, _compute_units: usize) -> Result<Arc<dyn Device>> {
        Err(ErrorKind::InvalidValue.because("this device cannot be partitioned"))
    }
}

/// A block of a device's memory.
pub trait Memory: Any + Send + Sync {
    /// `None` if the host can reach it only through operations.
    fn host_memory(&self) -> Option<&HostMemory> {
        None
    }

    /// The address as kernels see it, if that is known and never changes.
    fn device_address(&self) -> Option<u64> {
        self.host_memory().map(|memory| memory.address(0) as usize as u64)
    }
}

/// A program that is ready to run on one device.
pub trait Executable: Any + Send + Sync {
    fn info(&self) -> &ExecutableInfo;

    /// A device may generate each kernel's code after the build. This is its cue to begin.
    fn expect_launch(&self, _kernel: usize) {}

    /// Waits for that code.
    fn make_ready(&self, _kernel: usize) -> Result<()> {
        Ok(())
    }

    /// A binary with the code of every kernel, if the one that was loaded lacked some.
    fn completed_binary(&self) -> Result<Option<Arc<[u8]>>> {
        Ok(None)
    }
}

pub struct ExecutableInfo {
    pub kernels: Vec<KernelInfo>,
    /// The largest work-group of each kernel; 0 if not even one work-item fits.
    pub max_group_items: Vec<usize>,
    /// Bytes of program-scope variables.
    pub global_bytes: usize,
}

impl ExecutableInfo {
    /// Gives each kernel the largest power of two of work-items, up to `most_items`, whose private
    /// memory fits `private_bytes`.
    pub fn new(
        kernels: Vec<KernelInfo>,
        global_bytes: usize,
        private_bytes: u64,
        most_items: usize,
    ) -> Self {
        let largest_group = |kernel: &KernelInfo| {
            let room = private_bytes.saturating_sub(kernel.private_bytes_fixed);
            let items = (room / kernel.private_bytes_per_item.max(1)).min(most_items as u64);
            items.checked_ilog2().map_or(0, |power| 1 << power)
        };
        Self { max_group_items: kernels.iter().map(largest_group).collect(), kernels, global_bytes }
    }
}

/// A SPIR-V module may take the place of a source, if the device has [`DeviceInfo::spirv`].
pub enum BuildJob<'a> {
    /// Source to an executable.
    Build(&'a [u8]),
    /// Source to an object.
    Compile { source: &'a [u8], headers: &'a [Source] },
    /// Objects and libraries to an executable, or to a library if the options say so.
    Link(Vec<Binary>),
}

pub struct Built {
    pub binary: Option<Binary>,
    pub log: String,
}

/// A program in a form that only its device understands.
#[derive(Clone, Debug)]
pub struct Binary {
    pub kind: BinaryKind,
    pub bytes: Arc<[u8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    Object,
    Library,
    Executable,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Gpu,
    #[default]
    Accelerator,
}

#[derive(Clone, Debug, Default)]
pub struct DeviceInfo {
    pub kind: DeviceKind,
    pub name: String,
    pub vendor: String,
    pub vendor_id: u32,
    pub compute_units: usize,
    pub clock_mhz: u32,
    pub address_bits: u32,
    /// The width of a vector register.
    pub vector_bytes: u32,
    pub has_fma: bool,
    /// Whether it has instructions for sums of bytes' products.
    pub has_fast_dot_products: bool,
    pub has_denormals: bool,
    pub memory_bytes: u64,
    pub max_buffer_bytes: u64,
    /// If kernels take only whole buffers and parts: what a part's offset must be a multiple of.
    pub base_alignment: Option<usize>,
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
    pub local_memory_bytes: u64,
    pub max_group_items: usize,
    /// The most groups of a launch that can run [all at once](crate::KernelLaunch::all_at_once).
    pub max_groups_at_once: usize,
    /// Whether kernels can use any host address, and host functions count as native kernels.
    pub shares_host_memory: bool,
    pub can_partition: bool,
    /// Whether programs may give it an [`Operation::Replay`].
    pub can_replay: bool,
    /// Whether one is installed. [`Device::tools`] says whether it starts.
    pub has_compiler: bool,
    pub images: Option<ImageLimits>,
    /// OpenCL's names, such as `cl_khr_fp64`.
    pub extensions: Vec<String>,
    /// OpenCL C's names, such as `__opencl_c_fp64`.
    pub features: Vec<String>,
    /// `None` if it takes no SPIR-V. Its parts share this with a device.
    pub spirv: Option<Arc<Support>>,
}

#[derive(Clone, Debug, Default)]
pub struct ImageLimits {
    pub formats: Vec<ImageFormat>,
    pub max_2d_extent: usize,
    pub max_3d_extent: usize,
    pub max_layers: usize,
    pub max_buffer_pixels: usize,
}

impl DeviceInfo {
    /// A device whose kernels `clcc1` compiles, with those of its extensions and features that the
    /// device keeps. The rest is the default.
    pub fn for_clcc1(keeps: impl Fn(&str) -> bool) -> Self {
        let kept = |names: &[&str]| {
            names.iter().filter(|name| keeps(name)).map(|&name| name.into()).collect()
        };
        let extensions = kept(&[EXTENSIONS, &Support::OPENCL_EXTENSIONS].concat());
        let info = Self { extensions, features: kept(FEATURES), ..Self::default() };
        Self { spirv: Some(Support::of_clcc1(|name| info.offers(name)).into()), ..info }
    }

    /// Whether an extension or a feature has this name.
    pub fn offers(&self, name: &str) -> bool {
        self.extensions.iter().chain(&self.features).any(|offered| offered == name)
    }
}
