//! A Xeon Phi (Knights Corner) card as a [`Device`]. Kernels go through the portable C back end to
//! the user's compiler for the card, where an agent loads and runs them. Operations block the thread
//! that starts them, which keeps each queue in order.

mod discovery;
mod launch;
mod memory;
mod program;
mod protocol;
mod session;
mod toolchain;

pub use program::{build, kernel_names};

use coprthr_runtime::{
    BinaryKind, BuildJob, Built, Device, DeviceInfo, ErrorKind, Executable, ImageLayout, Memory,
    Operation, Result, Task, require,
};
use coprthr_support::sync::lock;
use discovery::Card;
use memory::CardMemory;
use session::Session;
use std::sync::{Arc, Mutex};

pub struct MicDevice {
    card: Card,
    /// Started by the first allocation or launch.
    session: Mutex<Option<Arc<Session>>>,
}

impl MicDevice {
    /// At least one, or what is missing. It only reads sysfs.
    pub fn discover() -> Result<Vec<Arc<dyn Device>>> {
        let device = |card| Arc::new(Self { card, session: Mutex::default() }) as Arc<dyn Device>;
        Ok(discovery::cards()?.into_iter().map(device).collect())
    }

    fn session(&self) -> Result<Arc<Session>> {
        match &mut *lock(&self.session) {
            Some(session) => Ok(session.clone()),
            none => Ok(none.insert(Session::start(&self.card.name)?).clone()),
        }
    }

    fn perform(&self, operation: &Operation) -> Result<()> {
        match operation {
            Operation::Copy(copy) => memory::copy(copy),
            Operation::Fill(fill) => memory::fill(fill),
            Operation::Launch(launch) => launch::run(launch, &self.session()?, &self.card.info),
            Operation::Replay(recording) => {
                recording.steps().try_for_each(|step| self.perform(step))
            }
        }
    }
}

impl Device for MicDevice {
    fn info(&self) -> &DeviceInfo {
        &self.card.info
    }

    fn build(&self, job: &BuildJob, options: &str) -> Result<Built> {
        let (action, options) = job.to_request(options)?;
        Ok(build(action, &options))
    }

    fn inspect(&self, binary: &[u8]) -> Result<BinaryKind> {
        program::inspect(binary)
    }

    fn load(&self, executable: &[u8]) -> Result<Arc<dyn Executable>> {
        Ok(Arc::new(program::MicExecutable::new(executable)?))
    }

    fn allocate(&self, bytes: usize, image: Option<&ImageLayout>) -> Result<Arc<dyn Memory>> {
        require!(image.is_none(), InvalidOperation, "a card has no images");
        Ok(Arc::new(CardMemory::allocate(&self.session()?, bytes)?))
    }

    fn start(&self, task: Task) {
        let result = self.perform(task.operation());
        task.finish(result);
    }
}

/// A variable that names a program, perhaps with arguments. A path may hold spaces unquoted.
fn setting(name: &str) -> Result<Option<Vec<String>>> {
    let text =
        coprthr_support::trust::variable(name).unwrap_or_default().to_string_lossy().into_owned();
    if std::path::Path::new(&text).is_file() {
        return Ok(Some(vec![text]));
    }
    let words = coprthr_compiler_client::options::split(&text);
    let words = words.map_err(|_| {
        ErrorKind::InvalidValue.because(format!("{name} has a quote that is never closed"))
    })?;
    Ok((!words.is_empty()).then_some(words))
}
