//! The order in which commands run, and who runs them.

use crate::support::*;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

#[test]
fn queued_work_starts_with_no_flush_whatever_the_workers_were_doing() {
    let setup = Setup::new();
    let (kernel, buffer) = setup.counter(8);
    let pauses = [0, 20, 150, 1_000, 5_000, 7_000, 30_000].repeat(5);
    for &pause in &pauses {
        std::thread::sleep(Duration::from_micros(pause));
        let event = setup.launch_after(kernel, 8, &[]);
        eventually(|| status(event) == CL_COMPLETE);
    }
    assert_eq!(setup.read::<u32>(buffer), [pauses.len() as u32; 8]);
}

#[test]
fn a_kernel_known_as_brief_may_block_without_holding_up_its_caller_or_other_queues() {
    let (setup, other) = (Setup::new(), Setup::new());
    let kernel = setup.kernel("kernel void k(volatile global uint* open) { while (!*open); }", "");
    let open = AtomicU32::new(1);
    ok!(clSetKernelArgSVMPointer(kernel, 0, open.as_ptr().cast()));
    for _ in 0..100 {
        setup.launch(kernel, 1);
        ok!(clFinish(setup.queue));
    }
    let (counter, _) = other.counter(1);
    let earlier = setup.launch_after(kernel, 1, &[]);
    ok!(clWaitForEvents(1, &earlier));
    open.store(0, SeqCst);
    let blocked = setup.launch_after(kernel, 1, &[]);
    eventually(|| status(blocked) == CL_RUNNING);
    let elsewhere = other.launch_after(counter, 1, &[]);
    eventually(|| status(elsewhere) == CL_COMPLETE);
    open.store(1, SeqCst);
    ok!(clWaitForEvents(1, &blocked));
}

#[test]
fn waiting_for_an_event_runs_nothing_after_it() {
    extern "C" fn wait_for_release(args: *mut c_void) {
        eventually(|| unsafe { (**args.cast::<*const AtomicU32>()).load(SeqCst) } == 1);
    }
    let (setup, released) = (Setup::new(), AtomicU32::new(0));
    let (kernel, _) = setup.counter(1);
    let (first, mut args) = (setup.launch_after(kernel, 1, &[]), &raw const released);
    ok!(clEnqueueNativeKernel(
        setup.queue,
        Some(wait_for_release),
        (&raw mut args).cast(),
        size_of::<usize>(),
        0,
        null(),
        null_mut(),
        0,
        null(),
        null_mut()
    ));
    ok!(clWaitForEvents(1, &first));
    released.store(1, SeqCst);
    ok!(clFinish(setup.queue));
}

#[test]
fn out_of_order_commands_pass_a_blocked_one_but_not_a_barrier() {
    let setup = Setup::with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let ((kernel, buffer), gate) = (setup.counter(1), setup.user_event());
    let blocked = setup.launch_after(kernel, 1, &[gate]);
    ok!(clWaitForEvents(1, &setup.launch_after(kernel, 1, &[])));
    ok!(clEnqueueBarrierWithWaitList(setup.queue, 0, null(), null_mut()));
    let behind = setup.launch_after(kernel, 1, &[]);
    std::thread::sleep(Duration::from_millis(20));
    assert_eq!([blocked, behind].map(status), [CL_QUEUED; 2]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(setup.queue));
    assert_eq!(setup.read::<u32>(buffer), [3]);
}

#[test]
fn a_failure_passes_along_a_long_chain_and_nothing_in_it_runs() {
    for properties in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
        let setup = Setup::with(properties);
        let ((kernel, buffer), gate) = (setup.counter(1), setup.user_event());
        let last = (0..20_000).fold(gate, |before, _| setup.launch_after(kernel, 1, &[before]));
        ok!(clSetUserEventStatus(gate, -1000));
        assert_eq!(cl!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
        assert_eq!(cl!(clWaitForEvents(1, &last)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!((status(gate), setup.read::<u32>(buffer)), (-1000, vec![0]));
    }
}

#[test]
fn two_queues_can_take_turns() {
    let first = Setup::new();
    let second = Setup {
        queue: create!(clCreateCommandQueue(first.context, first.device, 0)).unwrap(),
        ..first
    };
    let (kernel, buffer) = first.counter(64);
    let mut last = first.launch_after(kernel, 64, &[]);
    for setup in [&second, &first].repeat(1000) {
        last = setup.launch_after(kernel, 64, &[last]);
    }
    assert_eq!(first.read::<u32>(buffer), [2001; 64]);
}

#[test]
fn callbacks_come_once_each_in_order_and_times_ascend() {
    static SEEN: Mutex<Vec<cl_int>> = Mutex::new(Vec::new());
    extern "C" fn note(_: cl_event, status: cl_int, _: *mut c_void) {
        SEEN.lock().unwrap().push(status);
    }
    let setup = Setup::with(CL_QUEUE_PROFILING_ENABLE);
    let gate = setup.user_event();
    let event = setup.launch_after(setup.counter(1).0, 1, &[gate]);
    for trigger in [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED] {
        ok!(clSetEventCallback(event, trigger, Some(note), null_mut()));
    }
    let early =
        cl!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut()));
    assert_eq!(early, CL_PROFILING_INFO_NOT_AVAILABLE);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    eventually(|| SEEN.lock().unwrap().len() == 3);
    ok!(clSetEventCallback(event, CL_RUNNING, Some(note), null_mut()));
    assert_eq!(*SEEN.lock().unwrap(), [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE, CL_RUNNING]);
    let times = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE)
        .map(|name| info!(u64, clGetEventProfilingInfo(event, name)));
    assert!([1].into_iter().chain(times).is_sorted());
}

#[test]
fn many_threads_share_a_queue_and_have_their_own() {
    let shared = Setup::new();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let shared = &shared;
            scope.spawn(move || {
                let own = create!(clCreateCommandQueue(shared.context, shared.device, 0)).unwrap();
                let setup =
                    Setup { queue: if thread % 2 == 0 { own } else { shared.queue }, ..*shared };
                let items = [16, 100_000][thread / 4];
                let (kernel, buffer) = setup.counter(items);
                for round in 1..=100 {
                    (0..5).for_each(|_| setup.launch(kernel, items));
                    let counts = setup.read::<u32>(buffer);
                    assert_eq!([counts[0], counts[items / 2], counts[items - 1]], [5 * round; 3]);
                }
            });
        }
    });
}

#[test]
fn one_group_for_each_compute_unit_can_meet_even_if_the_kernel_is_known_as_brief() {
    const MEET: &str = "kernel void k(volatile global uint* arrived, uint meet) {
        if (meet && !get_local_id(0)) {
            atomic_inc(arrived);
            while (atomic_add(arrived, 0) % get_num_groups(0)) {}
        }
    }";
    let take_turns = |setup: Setup| {
        let units = info!(u32, clGetDeviceInfo(setup.device, CL_DEVICE_MAX_COMPUTE_UNITS));
        let (kernel, arrived) = (setup.kernel(MEET, ""), setup.buffer(&[0u32]));
        set(kernel, 0, arrived);
        for round in 0..100 {
            set(kernel, 1, u32::from(round % 10 == 9));
            assert_eq!(setup.try_launch(kernel, &[16 * units as usize], &[16]), CL_SUCCESS);
            if round % 20 < 10 {
                ok!(clFinish(setup.queue));
            }
        }
        assert_eq!(setup.read::<u32>(arrived), [10 * units]);
    };
    // Other queues' launches must not take the threads that one needs.
    std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| take_turns(Setup::new()))));
}
