//! Chains of any length need no more stack than short ones.

use crate::support::*;

const LENGTH: usize = 5_000;

fn on_a_small_stack(test: impl FnOnce() + Send) {
    let builder = std::thread::Builder::new().stack_size(96 << 10);
    std::thread::scope(|scope| _ = builder.spawn_scoped(scope, test).unwrap());
}

#[test]
fn a_chain_of_queues_is_waited_for_and_passes_a_failure_on() {
    let setup = Setup::new();
    for (ending, runs) in [(CL_COMPLETE, LENGTH as u32), (-1000, 0)] {
        let (gate, (kernel, buffer)) = (setup.user_event(), setup.counter(1));
        let last = (0..LENGTH).fold(gate, |before, index| {
            let link =
                setup.queue(if index == 9 { CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE } else { 0 });
            let event = link.launch_after(kernel, 1, &[before]);
            ok!(clReleaseCommandQueue(link.queue));
            if before != gate {
                ok!(clReleaseEvent(before));
            }
            event
        });
        let [gate, last] = [gate, last].map(|event| event as usize);
        std::thread::scope(|scope| {
            // The wait is right whenever it begins, but goes deepest while the gate is shut.
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(200));
                on_a_small_stack(|| ok!(clSetUserEventStatus(gate as cl_event, ending)));
            });
            on_a_small_stack(|| {
                let waited = cl!(clWaitForEvents(1, &(last as cl_event)));
                assert_eq!(waited == CL_SUCCESS, ending == CL_COMPLETE);
                ok!(clReleaseEvent(last as cl_event));
            });
        });
        assert_eq!(setup.read::<u32>(buffer), [runs]);
    }
}

#[test]
fn each_callback_of_a_chain_can_set_the_next_event() {
    extern "C" fn open(_: cl_event, status: cl_int, next: *mut c_void) {
        ok!(clSetUserEventStatus(next.cast(), status));
    }
    let setup = Setup::new();
    on_a_small_stack(|| {
        let events = Vec::from_iter((0..LENGTH).map(|_| setup.user_event()));
        for pair in events.windows(2) {
            ok!(clSetEventCallback(pair[0], CL_COMPLETE, Some(open), pair[1].cast()));
        }
        ok!(clSetUserEventStatus(events[0], CL_COMPLETE));
        ok!(clWaitForEvents(1, &events[LENGTH - 1]));
    });
}

#[test]
#[ignore = "needs two-cores"]
fn a_line_of_sub_devices_is_released() {
    let setup = Setup::new();
    let units = info!(u32, clGetDeviceInfo(setup.device, CL_DEVICE_MAX_COMPUTE_UNITS));
    assert!(units > 1, "one compute unit cannot be partitioned");
    on_a_small_stack(|| {
        let setup = &setup;
        let last = (0..LENGTH).fold(setup.device, |parent, _| {
            let (properties, mut part) = ([CL_DEVICE_PARTITION_BY_COUNTS, 2, 0, 0], null_mut());
            ok!(clCreateSubDevices(parent, properties.as_ptr(), 1, &mut part, null_mut()));
            ok!(clReleaseDevice(parent));
            part
        });
        ok!(clReleaseDevice(last));
    });
}
