//! A device with its one stream, and the descriptors that programs open on it.

use crate::error::{Result, ensure, failure};
use crate::events;
use crate::exclusive::DeviceLock;
use crate::handles::{Handle, Object};
use coprthr_abi::portable::Coprocessor;
use coprthr_abi::target::{Arch, Target};
use coprthr_runtime::{Context, Device, Error, Event, Operation, Order, Queue, Stage, Work, lock};
use std::sync::{Arc, Mutex};

const MAX_DESCRIPTORS: usize = 256;

pub struct Station {
    pub device: Arc<dyn Device>,
    pub context: Arc<Context>,
    pub stream: Arc<Queue>,
    pub lock: DeviceLock,
    /// A failure of a kernel that the stream started on a queue of its own.
    side_fault: Mutex<Option<Error>>,
}

impl Object for Station {
    const NAME: &str = "a device";
}

/// A kind of device, and which of that kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Path {
    Cpu(Arch),
    Coprocessor(Coprocessor, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    Queued,
    Awaited,
    /// Past the stream, even while a kernel runs.
    Immediate,
}

#[derive(Clone)]
pub struct Descriptor {
    pub station: Arc<Station>,
    pub holds_lock: bool,
}

static DESCRIPTORS: Mutex<Vec<Option<Descriptor>>> = Mutex::new(Vec::new());

impl Station {
    pub fn find(path: Path) -> Result<Handle> {
        static FOUND: Mutex<Vec<(Path, Handle)>> = Mutex::new(Vec::new());
        let mut found = lock(&FOUND);
        if let Some(&(_, handle)) = found.iter().find(|(known, _)| *known == path) {
            return Ok(handle);
        }
        let device = path.device()?;
        let handle = Handle::new(Arc::new(Self {
            context: Context::new(vec![device.clone()]),
            stream: Queue::new(device.clone(), Order::InOrder, false),
            lock: DeviceLock::new(path.lock_name()),
            side_fault: Mutex::default(),
            device,
        }));
        found.push((path, handle));
        Ok(handle)
    }

    pub fn submit(&self, operation: Operation, timing: Timing) -> Result<Handle> {
        if timing == Timing::Immediate {
            operation.run_now(&*self.device)?;
            return Ok(events::finished());
        }
        self.conclude(&self.stream.enqueue(operation.into(), vec![])?, timing)
    }

    /// One command of the stream, whose operations run side by side.
    pub fn submit_together(
        self: &Arc<Self>,
        operations: Vec<Operation>,
        timing: Timing,
    ) -> Result<Handle> {
        let turn = if timing == Timing::Immediate { vec![] } else { vec![self.mark()?] };
        let started =
            operations.into_iter().map(|operation| self.start_beside(operation, turn.clone()));
        let started = started.collect::<Result<Vec<_>>>()?;
        if timing == Timing::Immediate {
            let results = Vec::from_iter(started.iter().map(|event| event.wait()));
            results.into_iter().collect::<coprthr_runtime::Result<()>>()?;
            return Ok(events::finished());
        }
        for event in &started {
            let station = self.clone();
            event.when(Stage::Finished, move |event| {
                if let Some(Err(error)) = event.outcome() {
                    lock(&station.side_fault).get_or_insert(error);
                }
            });
        }
        self.conclude(&self.stream.enqueue(Work::Marker, started)?, timing)
    }

    /// Runs it once `after` has finished, and holds nothing else up.
    pub fn start_beside(&self, operation: Operation, after: Vec<Arc<Event>>) -> Result<Arc<Event>> {
        let queue = Queue::new(self.device.clone(), Order::InOrder, false);
        Ok(queue.enqueue(operation.into(), after)?)
    }

    /// Finishes when all that is in the stream now has.
    pub fn mark(&self) -> Result<Arc<Event>> {
        Ok(self.stream.enqueue(Work::Marker, vec![])?)
    }

    /// Reports each failure once.
    pub fn drain(&self) -> Result<()> {
        self.stream.finish()?;
        Ok(lock(&self.side_fault).take().map_or(Ok(()), Err)?)
    }

    fn conclude(&self, event: &Arc<Event>, timing: Timing) -> Result<Handle> {
        if timing == Timing::Queued {
            return Ok(events::publish(event));
        }
        // A failure that is reported now must not come again from the next drain.
        event.wait().or_else(|error| {
            let side_fault = lock(&self.side_fault).take();
            self.stream.take_fault().and(Err(side_fault.unwrap_or(error)))
        })?;
        Ok(events::finished())
    }
}

impl Path {
    /// From a `COPRTHR_ARCH_ID_` constant.
    pub fn from_id(id: usize) -> Result<Self> {
        Ok(match id {
            1 => Self::Cpu(Arch::X86_64),
            2 => Self::Cpu(Arch::I686),
            3 => Self::Cpu(Arch::Armv7),
            4 => {
                return Err(failure!(
                    ENODEV,
                    "the EMEK kit is not supported; use COPRTHR_DEVICE_E32"
                ));
            }
            5 => Self::Coprocessor(Coprocessor::Epiphany, 0),
            6 => Self::Coprocessor(Coprocessor::KnightsCorner, 0),
            7 => Self::Cpu(Arch::Aarch64),
            8 => Self::Cpu(Target::host().arch),
            _ => return Err(failure!(ENODEV, "{id} is not a COPRTHR_DEVICE_ constant")),
        })
    }

    pub fn from_name(name: &str) -> Result<Self> {
        let (kind, number) = name.split_once(':').unwrap_or((name, "0"));
        Ok(match (kind, number.parse()) {
            ("cpu", Ok(0)) => Self::Cpu(Target::host().arch),
            ("e32", Ok(number)) => Self::Coprocessor(Coprocessor::Epiphany, number),
            ("mic", Ok(number)) => Self::Coprocessor(Coprocessor::KnightsCorner, number),
            _ => {
                return Err(failure!(
                    ENODEV,
                    "no device is called '{name}'; the names are cpu, e32, mic and mic:N"
                ));
            }
        })
    }

    fn device(self) -> Result<Arc<dyn Device>> {
        match self {
            Self::Cpu(arch) => {
                let own = Target::host().arch;
                ensure!(
                    arch == own,
                    ENODEV,
                    "this CPU is {own:?}, not {arch:?}; COPRTHR_DEVICE_CPU opens any"
                );
                Ok(coprthr_devices::cpu())
            }
            Self::Coprocessor(kind, number) => {
                let devices = coprthr_devices::coprocessors(kind)
                    .map_err(|error| failure!(ENODEV, "{error}"))?;
                let count = devices.len();
                let device = devices.into_iter().nth(number);
                device.ok_or_else(|| {
                    failure!(ENODEV, "there are {count} such devices, numbered from 0")
                })
            }
        }
    }

    fn lock_name(self) -> String {
        match self {
            Self::Cpu(_) => "cpu".into(),
            Self::Coprocessor(Coprocessor::Epiphany, number) => format!("e32-{number}"),
            Self::Coprocessor(Coprocessor::KnightsCorner, number) => format!("mic-{number}"),
        }
    }
}

impl Descriptor {
    /// Gets the lowest free number.
    pub fn open(self) -> Result<i32> {
        let mut table = lock(&DESCRIPTORS);
        table.resize(MAX_DESCRIPTORS, None);
        let free = table.iter().position(Option::is_none);
        let free = free.ok_or_else(|| {
            failure!(EMFILE, "all {MAX_DESCRIPTORS} descriptors are open; close one")
        })?;
        table[free] = Some(self);
        Ok(free as i32)
    }

    pub fn close(number: i32) -> Result<Self> {
        Self::visit(number, Option::take)
    }

    pub fn station(number: i32) -> Result<Arc<Station>> {
        Self::visit(number, |slot| slot.clone()).map(|descriptor| descriptor.station)
    }

    fn visit(number: i32, visit: fn(&mut Option<Self>) -> Option<Self>) -> Result<Self> {
        let found = lock(&DESCRIPTORS).get_mut(number as usize).and_then(visit);
        found.ok_or_else(|| failure!(EBADF, "{number} is not an open device descriptor"))
    }
}
