//! The core over a device unlike the CPU: the host cannot address its memory, and it finishes
//! operations later, on another thread. Remote devices and co-processors are of this kind.

use coprthr_runtime::*;
use coprthr_support::sync::lock;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

struct Distant {
    info: DeviceInfo,
    tasks: Sender<Task>,
}

struct Far(Mutex<Vec<u8>>);

impl Memory for Far {}

impl Device for Distant {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn build(&self, _: &BuildJob, _: &str) -> Result<Built> {
        panic!("this device's compiler has a fault")
    }

    fn inspect(&self, _: &[u8]) -> Result<BinaryKind> {
        unreachable!("these tests build nothing")
    }

    fn load(&self, _: &[u8]) -> Result<Arc<dyn Executable>> {
        unreachable!("these tests build nothing")
    }

    fn allocate(&self, bytes: usize, _: Option<&ImageLayout>) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(Far(Mutex::new(vec![0; bytes]))))
    }

    fn start(&self, task: Task) {
        self.tasks.send(task).unwrap();
    }
}

fn setup() -> (Arc<Context>, Arc<Queue>, Receiver<Task>) {
    let (tasks, received) = channel();
    let device = Arc::new(Distant { info: DeviceInfo::default(), tasks });
    (Context::new(vec![device.clone()]), Queue::new(device, Order::InOrder, false), received)
}

fn with_bytes<T>(place: &Place, count: usize, visit: impl FnOnce(&mut [u8]) -> T) -> T {
    if let Some((far, layout)) = place.in_memory::<Far>() {
        return visit(&mut lock(&far.0)[layout.offset..][..count]);
    }
    let start = place.host_memory().unwrap().address(place.layout.offset);
    // SAFETY: the operation's host memory is valid until it finishes.
    visit(unsafe { std::slice::from_raw_parts_mut(start, count) })
}

fn perform(task: Task) {
    let Operation::Copy(copy) = task.operation() else { panic!() };
    let (from, to, [count, 1, 1]) = copy.parts() else { panic!() };
    let bytes = with_bytes(from, count, |bytes| bytes.to_vec());
    with_bytes(to, count, |place| place.copy_from_slice(&bytes));
    task.finish(Ok(()));
}

fn copy_within(buffer: &Arc<Buffer>) -> Work {
    Operation::copy(buffer.at(0), buffer.at(1), [1; 3]).unwrap().into()
}

#[test]
fn a_map_copies_out_and_back() {
    let (context, queue, tasks) = setup();
    std::thread::spawn(|| tasks.into_iter().for_each(perform));
    let mut start = [1, 2, 3, 4, 5, 6];
    // SAFETY: the copy is done before `new` returns.
    let start = unsafe { HostMemory::new(start.as_mut_ptr(), 6) };
    let whole = Buffer::new(&context, 6, Contents::CopiedFrom(start)).unwrap();
    let part = whole.part(2, 4).unwrap();
    let (address, work) = part.map(BoxLayout::linear(1), [2, 1, 1], MapAccess::ReadWrite).unwrap();
    queue.enqueue(work, vec![]).unwrap().wait().unwrap();
    // SAFETY: these two bytes are mapped.
    assert_eq!(unsafe { address.cast::<[u8; 2]>().replace([40, 50]) }, [4, 5]);
    queue.enqueue(part.unmap(address).unwrap(), vec![]).unwrap();
    queue.finish().unwrap();
    assert_eq!(with_bytes(&whole.at(0), 6, |bytes| bytes.to_vec()), [1, 2, 3, 40, 50, 6]);
}

#[test]
fn nothing_reaches_past_the_memory_that_it_is_given() {
    let (context, ..) = setup();
    let mut bytes = [0; 4];
    let start = bytes.as_mut_ptr();
    // SAFETY: every use is refused.
    let host = || unsafe { HostMemory::new(start, 4) };
    let buffer = Buffer::new(&context, 8, Contents::Undefined).unwrap();
    let endless = BoxLayout { row_pitch: usize::MAX, ..BoxLayout::default() };
    let errors = [
        Buffer::new(&context, 5, Contents::CopiedFrom(host())).err(),
        Buffer::new(&context, 5, Contents::Borrowed(host())).err(),
        Operation::copy(buffer.at(0), host().into_place(BoxLayout::linear(1)), [4, 1, 1]).err(),
        Operation::fill(buffer.place(endless), [1, 3, 1], &[0]).err(),
        buffer.part(4, 4).unwrap().map(BoxLayout::linear(1), [4, 1, 1], MapAccess::Read).err(),
    ];
    assert_eq!(errors.map(|error| error.unwrap().kind), [ErrorKind::InvalidValue; 5]);
}

#[test]
fn operations_are_pipelined_and_markers_wait_for_them() {
    let (context, queue, tasks) = setup();
    let buffer = Buffer::new(&context, 2, Contents::Undefined).unwrap();
    let first = queue.enqueue(copy_within(&buffer), vec![]).unwrap();
    queue.enqueue(copy_within(&buffer), vec![first]).unwrap();
    let marker = queue.enqueue(Work::Marker, vec![]).unwrap();
    let both = [(); 2].map(|()| tasks.recv_timeout(Duration::from_secs(60)).unwrap());
    assert_eq!(both[0].queue_id(), both[1].queue_id());
    std::thread::sleep(Duration::from_millis(20));
    assert_eq!(marker.stage(), Stage::Queued);
    both.into_iter().for_each(perform);
    assert_eq!(marker.wait(), Ok(()));
}

#[test]
fn an_abandoned_task_fails_its_event_and_the_next_finish() {
    let (context, queue, tasks) = setup();
    std::thread::spawn(|| tasks.into_iter().for_each(drop));
    let buffer = Buffer::new(&context, 2, Contents::Undefined).unwrap();
    let event = queue.enqueue(copy_within(&buffer), vec![]).unwrap();
    assert_eq!(event.wait().unwrap_err().kind, ErrorKind::OutOfResources);
    assert_eq!([queue.finish().is_ok(), queue.finish().is_ok()], [false, true]);
}

#[test]
fn a_panic_in_a_build_fails_it_and_leaves_the_program_usable() {
    let program = Program::from_source(setup().0.devices().into(), vec![]);
    for _ in 0..2 {
        assert_eq!(program.build(&[0], "").unwrap_err().kind, ErrorKind::BuildFailed);
        let record = program.record(0);
        assert_eq!(record.status, BuildStatus::Failed);
        assert!(record.log.contains("has a fault"));
    }
}

#[test]
fn a_queue_that_skips_a_command_for_another_queues_fault_reports_it() {
    let (context, first, tasks) = setup();
    std::thread::spawn(|| tasks.into_iter().for_each(drop));
    let buffer = Buffer::new(&context, 2, Contents::Undefined).unwrap();
    let mut event = first.enqueue(copy_within(&buffer), vec![]).unwrap();
    let after = |event, order| {
        let queue = Queue::new(first.device().clone(), order, false);
        (queue.enqueue(copy_within(&buffer), vec![event]).unwrap(), queue)
    };
    for order in [Order::InOrder, Order::OutOfOrder] {
        let (skipped, queue) = after(event, order);
        assert_eq!(queue.finish().unwrap_err().kind, ErrorKind::DependencyFailed);
        event = skipped;
    }
    let cancelled = Event::manual();
    cancelled.resolve(Err(ErrorKind::Foreign(-1).because("cancelled"))).unwrap();
    assert_eq!(after(cancelled, Order::InOrder).1.finish(), Ok(()));
}
