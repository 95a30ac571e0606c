//! An Epiphany chip as a [`Device`]. One driver serves a board and our simulator, through a
//! [`Link`]. Operations are done by the thread that starts them.
//!
//! Buffers are in the DRAM that host and cores share. A launch takes some cores, writes its
//! program and a job into their memories, starts them, and watches their mailboxes.

pub mod binary;
pub mod compile;
mod cores;
mod esdk;
mod executable;
mod launch;
mod layout;
pub mod link;
mod memory;
mod transfer;

pub use esdk::Esdk;

use binary::Program;
use coprthr_abi::portable::Coprocessor;

use coprthr_runtime::{
    BinaryKind, BuildJob, Built, Device, DeviceInfo, DeviceKind, ErrorKind, Executable,
    ImageLayout, Memory, Operation, Result, Task,
};
use coprthr_support::{clmesg, config};
use cores::Cores;
use executable::EpiphanyExecutable;
use link::{EHal, Link, Simulator};
use memory::Heap;
use std::sync::Arc;

const MAX_GROUP_ITEMS: usize = 1024;
const MAX_GROUPS_AT_ONCE: usize = 1024;
const LINK_VARIABLE: &str = "COPRTHR_EPIPHANY";

pub struct EpiphanyDevice {
    info: DeviceInfo,
    chip: Chip,
}

struct Chip {
    link: Arc<dyn Link>,
    heap: Arc<Heap>,
    cores: Cores,
}

impl EpiphanyDevice {
    /// The device that `COPRTHR_EPIPHANY` or the configuration asks for, or what is missing.
    pub fn discover() -> Result<Arc<Self>> {
        let chosen = esdk::variable(LINK_VARIABLE).unwrap_or_else(|| config::EPIPHANY.into());
        let link: std::result::Result<Arc<dyn Link>, String> = match chosen.to_string_lossy().trim()
        {
            "off" => {
                return Err(ErrorKind::InvalidDevice.because(format!(
                    "the Epiphany device is off; set {LINK_VARIABLE} to board or simulator, \
                     or configure the SDK with --enable-epiphany"
                )));
            }
            "simulator" => Ok(Arc::new(Simulator::default())),
            "board" => Esdk::find().and_then(|esdk| Ok(Arc::new(EHal::open(&esdk)?) as _)),
            other => Err(format!("{other:?} is not a link")),
        };
        link.map(Self::new).map_err(|reason| {
            let reason = format!(
                "no Epiphany device: {reason} ({LINK_VARIABLE} may be board, simulator or off)"
            );
            clmesg!(Warning, "{reason}");
            ErrorKind::InvalidDevice.because(reason)
        })
    }

    pub fn new(link: Arc<dyn Link>) -> Arc<Self> {
        let info = describe(&*link);
        let chip = Chip { heap: Heap::new(link.clone()), cores: Cores::new(link.clone()), link };
        Arc::new(Self { info, chip })
    }
}

impl Device for EpiphanyDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn build(&self, job: &BuildJob, options: &str) -> Result<Built> {
        let (action, options) = job.to_request(options)?;
        Ok(compile::build(action, &options))
    }

    fn inspect(&self, bytes: &[u8]) -> Result<BinaryKind> {
        match BinaryKind::of_unlinked(bytes, Coprocessor::Epiphany) {
            Some(kind) => Ok(kind),
            None => Ok(Program::from_bytes(bytes).map(|_| BinaryKind::Executable)?),
        }
    }

    fn load(&self, executable: &[u8]) -> Result<Arc<dyn Executable>> {
        Ok(Arc::new(EpiphanyExecutable::new(Program::from_bytes(executable)?)))
    }

    fn allocate(&self, bytes: usize, _: Option<&ImageLayout>) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(self.chip.heap.allocate(bytes)?))
    }

    fn start(&self, task: Task) {
        let result = self.perform(task.operation());
        task.finish(result);
    }
}

impl EpiphanyDevice {
    fn perform(&self, operation: &Operation) -> Result<()> {
        let link = &*self.chip.link;
        match operation {
            Operation::Copy(copy) => transfer::copy(link, copy),
            Operation::Fill(fill) => transfer::fill(link, fill),
            Operation::Launch(launch) => launch::run(launch, &self.chip),
            Operation::Replay(recording) => {
                recording.steps().try_for_each(|step| self.perform(step))
            }
        }
    }
}

fn describe(link: &dyn Link) -> DeviceInfo {
    let board = link.board();
    let parts = || memory::usable(board).map(|part| part.len() as u64);

    DeviceInfo {
        kind: DeviceKind::Accelerator,
        name: format!("Epiphany {}{}", board.chip, link.remark()),
        vendor: "Adapteva".into(),
        compute_units: board.cores(),
        clock_mhz: board.clock_mhz,
        address_bits: 32,
        vector_bytes: 4,
        has_fma: true,
        memory_bytes: parts().sum(),
        max_buffer_bytes: parts().max().unwrap_or(0),
        local_memory_bytes: layout::LOCAL_BYTES.into(),
        max_group_items: MAX_GROUP_ITEMS,
        max_groups_at_once: MAX_GROUPS_AT_ONCE,
        has_compiler: coprthr_compiler_client::compiler_path().is_file()
            && compile::Toolchain::find().is_ok(),
        can_replay: true,
        ..DeviceInfo::for_clcc1(|name| {
            !["image", "clock"].iter().any(|part| name.contains(part))
                && !coprthr_abi::request::needs_cpu_sub_groups(name)
        })
    }
}
