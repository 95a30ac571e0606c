//! The program's callbacks hold up neither a queue nor a thread that waits for it.

use crate::support::*;
use std::sync::Mutex;

extern "C" fn count(_: cl_event, _: cl_int, calls: *mut c_void) {
    *unsafe { &*calls.cast::<Mutex<u32>>() }.lock().unwrap() += 1;
}

extern "C" fn count_release(_: cl_mem, calls: *mut c_void) {
    count(null_mut(), 0, calls);
}

#[test]
fn a_callback_may_need_a_lock_that_the_waiting_thread_holds() {
    alone(|| {
        let calls = Mutex::new(0u32);
        let data = (&raw const calls).cast_mut().cast();
        for (round, order) in (1..).zip([0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE].repeat(5)) {
            let setup = Setup::with(order);
            let (gate, (kernel, buffer)) = (setup.user_event(), setup.counter(1));
            let first = setup.launch_after(kernel, 1, &[gate]);
            let second = setup.launch_after(kernel, 1, &[first]);
            ok!(clSetEventCallback(gate, CL_COMPLETE, Some(count), data));
            ok!(clSetEventCallback(first, CL_RUNNING, Some(count), data));
            ok!(clSetEventCallback(first, CL_COMPLETE, Some(count), data));
            ok!(clSetMemObjectDestructorCallback(buffer, Some(count_release), data));
            ok!(clReleaseMemObject(buffer));

            let held = calls.lock().unwrap();
            ok!(clSetUserEventStatus(gate, CL_COMPLETE));
            ok!(clWaitForEvents(1, &second));
            ok!(clSetEventCallback(second, CL_COMPLETE, Some(count), data));
            ok!(clFinish(setup.queue));
            drop(held);
            eventually(|| *calls.lock().unwrap() == 5 * round);
        }
    });
}

#[test]
fn a_callback_that_blocks_holds_up_no_other_queues_callbacks() {
    alone(|| {
        let (setup, calls) = (Setup::new(), [Mutex::new(0u32), Mutex::new(0)]);
        let held = calls[0].lock().unwrap();
        for calls in &calls {
            let event = setup.queue(0).launch_after(setup.counter(1).0, 1, &[]);
            let data = std::ptr::from_ref(calls).cast_mut().cast();
            ok!(clSetEventCallback(event, CL_COMPLETE, Some(count), data));
        }
        eventually(|| *calls[1].lock().unwrap() == 1);
        drop(held);
        eventually(|| *calls[0].lock().unwrap() == 1);
    });
}
