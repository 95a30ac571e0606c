//! The host's processors as a [`Device`]. Kernels come from `clcc1`, and operations are done by the
//! thread that starts them, with helpers from others when they are long enough to share.

mod background;
mod code;
mod info;
mod kernel;
mod launch;
mod local_size;
mod machine;
mod memory;
mod parallel;
mod program;
mod spare;
mod transfer;
mod versions;

use coprthr_runtime::{
    BinaryKind, BuildJob, Built, Device, DeviceInfo, ErrorKind, Executable, ImageLayout,
    KernelLaunch, Memory, Operation, Result, Task, Tools,
};
use std::sync::Arc;

/// Each brief step may take microseconds, so a longer replay is worth waking a thread for.
const MOST_BRIEF_STEPS: usize = 8;

pub struct CpuDevice {
    info: DeviceInfo,
}

impl CpuDevice {
    /// All the processors that the configuration and the environment allow.
    pub fn discover() -> Arc<Self> {
        Arc::new(Self { info: info::describe() })
    }
}

impl Device for CpuDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn build(&self, job: &BuildJob, options: &str) -> Result<Built> {
        let (action, options) = job.to_request(options)?;
        Ok(coprthr_compiler_client::build(action, &options).into())
    }

    fn tools(&self) -> Tools {
        coprthr_compiler_client::tools()
    }

    fn inspect(&self, binary: &[u8]) -> Result<BinaryKind> {
        program::inspect(binary)
    }

    fn load(&self, executable: &[u8]) -> Result<Arc<dyn Executable>> {
        Ok(Arc::new(program::CpuExecutable::load(executable)?))
    }

    fn allocate(&self, bytes: usize, _: Option<&ImageLayout>) -> Result<Arc<dyn Memory>> {
        let no_room = || ErrorKind::OutOfMemory.because(format!("cannot allocate {bytes} bytes"));
        Ok(Arc::new(memory::Block::new(bytes).ok_or_else(no_room)?))
    }

    fn start(&self, task: Task) {
        let threads = parallel::Threads { team: task.team(), count: self.info.compute_units };
        let result = perform(task.operation(), threads);
        task.finish(result);
    }

    fn is_brief(&self, operation: &Operation) -> bool {
        match operation {
            Operation::Copy(copy) => transfer::is_brief(copy.parts().2),
            Operation::Fill(fill) => transfer::is_brief(fill.parts().1),
            Operation::Launch(launch) => launch::is_brief(launch),
            Operation::Replay(recording) => {
                recording.steps().len() <= MOST_BRIEF_STEPS
                    && recording.steps().all(|step| self.is_brief(step))
            }
        }
    }

    fn choose_local_size(&self, launch: &KernelLaunch) -> Option<[usize; 3]> {
        launch::local_size(launch, self.info.compute_units).ok()
    }

    fn partition(&self, compute_units: usize) -> Result<Arc<dyn Device>> {
        let info =
            DeviceInfo { compute_units, can_partition: compute_units > 1, ..self.info.clone() };
        Ok(Arc::new(Self { info }))
    }
}

fn perform(operation: &Operation, threads: parallel::Threads) -> Result<()> {
    match operation {
        Operation::Copy(copy) => transfer::copy(copy, threads),
        Operation::Fill(fill) => transfer::fill(fill, threads),
        Operation::Launch(launch) => launch::run(launch, threads),
        Operation::Replay(recording) => {
            recording.steps().try_for_each(|step| perform(step, threads))
        }
    }
}
