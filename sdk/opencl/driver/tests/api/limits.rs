//! The driver under the limits that a system or the program sets.

use crate::guest::{count_once, field, in_forked_child, workers};
use crate::support::*;
use std::fs;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

fn own_status() -> String {
    fs::read_to_string("/proc/thread-self/status").unwrap()
}

/// In a forked child, which has no worker yet.
fn with_no_threads(test: impl FnOnce()) {
    in_forked_child(std::panic::AssertUnwindSafe(|| {
        // The limit does not bind root.
        unsafe {
            assert!(libc::geteuid() != 0 || libc::setuid(65534) == 0);
            libc::setrlimit(libc::RLIMIT_NPROC, &libc::rlimit { rlim_cur: 1, rlim_max: 1 });
        }
        test();
        assert_eq!(field(&own_status(), "Threads:"), "1");
    }));
}

#[test]
fn with_no_thread_to_be_had_waits_polls_and_flushes_do_the_work() {
    static IS_CALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: cl_event, _: cl_int, _: *mut c_void) {
        IS_CALLED.store(true, SeqCst);
    }
    extern "C" fn open(_: cl_event, _: cl_int, gate: *mut c_void) {
        ok!(clSetUserEventStatus(gate.cast(), CL_COMPLETE));
    }
    alone(|| {
        let setup = Setup::new();
        let (kernel, buffer) = setup.counter(100_000);
        let launch = |on: &Setup, after: &[cl_event]| on.launch_after(kernel, 100_000, after);
        with_no_threads(|| {
            let any_order = setup.queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
            launch(&any_order, &[]);
            ok!(clWaitForEvents(1, &launch(&any_order, &[])));
            let elsewhere = launch(&setup, &[]);
            ok!(clWaitForEvents(1, &launch(&any_order, &[elsewhere])));

            let gate = setup.user_event();
            let opener = launch(&any_order, &[]);
            ok!(clSetEventCallback(opener, CL_COMPLETE, Some(open), gate.cast()));
            ok!(clWaitForEvents(1, &launch(&setup, &[gate])));

            let polled = launch(&setup, &[]);
            eventually(|| status(polled) == CL_COMPLETE);
            ok!(clSetEventCallback(launch(&setup, &[]), CL_COMPLETE, Some(note), null_mut()));
            ok!(clFlush(setup.queue));
            assert!(IS_CALLED.load(SeqCst));
            assert_eq!(setup.read::<u32>(buffer), [8; 100_000]);
        });
    });
}

#[test]
fn workers_do_not_inherit_the_pinning_of_the_thread_that_starts_them() {
    alone(|| {
        let (setup, all) = (Setup::new(), own_status());
        unsafe {
            let mut one = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut one);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&one), &one), 0);
        }
        let pinned = own_status();
        count_once(&setup);
        let mask = |status: &str| field(status, "Cpus_allowed:").to_owned();
        assert!(!workers().is_empty());
        eventually(|| workers().iter().all(|status| mask(status) == mask(&all)));
        assert_eq!(mask(&own_status()), mask(&pinned));
    });
}

#[test]
fn the_devices_memory_keeps_within_the_rlimits() {
    const MOST: u64 = 1 << 30;
    for resource in [libc::RLIMIT_AS, libc::RLIMIT_DATA] {
        let Some(mut command) = own_process() else { break };
        let limit = libc::rlimit { rlim_cur: MOST as _, rlim_max: MOST as _ };
        let lower = move || match unsafe { libc::setrlimit(resource, &limit) } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        };
        expect_success(unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, lower)
        });
    }
    if own_process().is_none() {
        let setup = Setup::new();
        let bytes = |name| info!(u64, clGetDeviceInfo(setup.device, name));
        assert!(bytes(CL_DEVICE_GLOBAL_MEM_SIZE) <= MOST);
        let largest = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE) as usize;
        create!(clCreateBuffer(setup.context, 0, largest, null_mut())).unwrap();
    }
}

#[test]
fn released_buffers_of_sizes_that_never_come_again_go_back_to_the_system() {
    alone(|| {
        let setup = Setup::new();
        let resident_mib = || {
            field(&own_status(), "RssAnon:").trim_end_matches(" kB").parse::<usize>().unwrap() >> 10
        };
        let contents = vec![1u8; 4 << 20];
        let before = resident_mib();
        for step in 0..100 {
            ok!(clReleaseMemObject(setup.buffer(&contents[..(2 << 20) + step * 4096])));
        }
        assert!(resident_mib() < before + 30);
    });
}
