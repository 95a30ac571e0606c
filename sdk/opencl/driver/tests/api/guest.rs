//! What the driver does to the process around it, and what it survives.

use crate::support::*;
use std::fs;
use std::time::Duration;

/// The `/proc` status of each of the driver's threads.
pub fn workers() -> Vec<String> {
    threads_named("coprthr")
}

fn threads_named(name: &str) -> Vec<String> {
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    let all = tasks.filter_map(|task| fs::read_to_string(task.path().join("status")).ok());
    all.filter(|status| field(status, "Name:") == name).collect()
}

pub fn field<'a>(status: &'a str, name: &str) -> &'a str {
    status.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim()
}

pub fn count_once(setup: &Setup) {
    let (kernel, buffer) = setup.counter(100_000);
    let event = setup.launch_after(kernel, 100_000, &[]);
    eventually(|| status(event) == CL_COMPLETE);
    assert!(setup.read::<u32>(buffer).iter().all(|&count| count == 1));
}

pub fn in_forked_child(test: impl FnOnce() + std::panic::UnwindSafe) {
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::alarm(60);
            libc::_exit(std::panic::catch_unwind(test).is_err().into());
        }
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

#[test]
fn threads_start_with_the_first_command_take_no_signals_and_sleep_when_idle() {
    alone(|| {
        let own = || fs::read_to_string("/proc/self/status").unwrap();
        let before = own();
        let setup = Setup::new();
        setup.counter(16);
        assert_eq!(field(&own(), "Threads:"), field(&before, "Threads:"));
        count_once(&setup);
        // Signals from 32 up are the C library's own.
        let signals = |status: &str, name| {
            u64::from_str_radix(field(status, name), 16).unwrap() & 0x7fff_ffff
        };
        for name in ["SigCgt:", "SigIgn:"] {
            assert_eq!(signals(&own(), name), signals(&before, name));
        }
        assert!(!workers().is_empty());
        assert!(
            workers()
                .iter()
                .all(|status| signals(status, "SigBlk:") & 1 << (libc::SIGINT - 1) != 0)
        );
        eventually(|| {
            let earlier = workers();
            std::thread::sleep(Duration::from_millis(200));
            let facts = |status: &String| {
                ["voluntary_ctxt_switches:", "State:"].map(|name| field(status, name).to_owned())
            };
            workers().iter().map(facts).eq(earlier.iter().map(facts))
                && earlier.iter().all(|status| field(status, "State:").starts_with('S'))
        });
    });
}

#[test]
fn threads_that_run_all_at_once_take_no_signals_either() {
    use coprthr_runtime::{Arg, Kernel, NdRange, Operation, Program};
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
    alone(|| {
        let (device, open) = (CPU.clone(), AtomicU32::new(0));
        let source = "kernel void k(volatile global uint* open) { while (!*open); }";
        let program = Program::from_source(vec![device.clone()], source.into());
        program.build(&[0], "").unwrap();
        let kernel = Kernel::new(&program, "k").unwrap();
        let address = open.as_ptr() as usize;
        kernel.set_arg(0, Arg::Address(address, None)).unwrap();
        let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
        let mut launch = unsafe { kernel.launch(&device, range) }.unwrap();
        launch.all_at_once = true;
        let running = std::thread::spawn(move || Operation::Launch(launch).run_now(&*device));
        eventually(|| !threads_named("coprthr-group").is_empty());
        let status = threads_named("coprthr-group").remove(0);
        open.store(1, SeqCst);
        running.join().unwrap().unwrap();
        let blocked = u64::from_str_radix(field(&status, "SigBlk:"), 16).unwrap();
        assert_ne!(blocked & 1 << (libc::SIGINT - 1), 0);
    });
}

#[test]
fn the_number_of_threads_can_be_capped() {
    if let Some(mut command) = own_process() {
        expect_success(command.env("COPRTHR_MAX_NUM_ENGINES", "1"));
        return;
    }
    let setup = Setup::new();
    assert_eq!(info!(u32, clGetDeviceInfo(setup.device, CL_DEVICE_MAX_COMPUTE_UNITS)), 1);
    let (one_unit, mut part) = ([CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0], null_mut());
    let code = cl!(clCreateSubDevices(setup.device, one_unit.as_ptr(), 1, &mut part, null_mut()));
    assert_eq!(code, CL_INVALID_VALUE, "one compute unit cannot be partitioned");
    count_once(&setup);
}

#[test]
fn builds_work_whatever_the_host_does_with_its_children() {
    extern "C" fn reap(_: i32) {
        while unsafe { libc::waitpid(-1, null_mut(), libc::WNOHANG) } > 0 {}
    }
    if let Some(mut command) = own_process() {
        expect_success(command.env("COPRTHR_CACHE_MB", "0"));
        return;
    }
    let setup = Setup::new();
    for disposition in [libc::SIG_IGN, reap as *const () as usize] {
        unsafe { libc::signal(libc::SIGCHLD, disposition) };
        count_once(&setup);
    }
    // This compiler ends without reading a request that is too long for any buffer.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        std::env::set_var("COPRTHR_CLCC1", "/bin/false");
    }
    assert_eq!(build(setup.source(&" ".repeat(4 << 20)), ""), CL_COMPILER_NOT_AVAILABLE);
}

#[test]
fn a_forked_child_can_use_idle_queues_and_is_told_of_busy_ones() {
    alone(|| {
        let (idle, busy) = (Setup::new(), Setup::new());
        let (gate, (kernel, buffer)) = (busy.user_event(), busy.counter(1));
        let pending = busy.launch_after(kernel, 1, &[gate]);
        for _ in 0..10 {
            count_once(&idle);
            in_forked_child(|| {
                count_once(&idle);
                count_once(&Setup::new());
                assert_eq!(cl!(clFinish(busy.queue)), CL_OUT_OF_RESOURCES);
                assert_eq!(
                    cl!(clWaitForEvents(1, &pending)),
                    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                );
            });
        }
        ok!(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_eq!(busy.read::<u32>(buffer), [1]);
    });
}

#[test]
fn exit_handlers_can_run_kernels_and_exit_need_not_wait_for_them() {
    extern "C" fn at_exit() {
        let setup = Setup::new();
        count_once(&setup);
        let endless = setup.kernel("kernel void k(volatile global uint* p) { while (!*p); }", "");
        set(endless, 0, setup.buffer(&[0u32]));
        let event = setup.launch_after(endless, 1, &[]);
        eventually(|| status(event) == CL_RUNNING);
        ok!(clReleaseCommandQueue(setup.queue));
        ok!(clReleaseContext(setup.context));
        println!("left in good order");
    }
    if let Some(mut command) = own_process() {
        return assert!(expect_success(&mut command).contains("left in good order"));
    }
    count_once(&Setup::new());
    unsafe { libc::atexit(at_exit) };
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_callers_rounding_mode_neither_reaches_kernels_nor_changes() {
    const UPWARD: i32 = 0x800;
    unsafe extern "C" {
        fn fesetround(mode: i32) -> i32;
    }
    alone(|| {
        let setup = Setup::new();
        let kernel =
            setup.kernel("kernel void k(global float* p) { p[get_global_id(0)] += 1e-10f; }", "");
        let buffer = setup.buffer(&vec![1f32; 1 << 16]);
        set(kernel, 0, buffer);
        unsafe { fesetround(UPWARD) };
        for items in [1, 1, 1, 1 << 16, 1 << 16] {
            setup.launch(kernel, items);
            assert!(setup.read::<f32>(buffer).iter().all(|&value| value == 1.0));
        }
        assert!(std::hint::black_box(1f32) + std::hint::black_box(1e-10) > 1.0);
    });
}

#[test]
fn eight_processes_share_an_empty_cache_and_an_unusable_one_does_no_harm() {
    let Some(mut command) = own_process() else { return count_once(&Setup::new()) };
    let cache = tempfile::tempdir().unwrap();
    command.env("COPRTHR_CACHE_DIR", cache.path()).stdout(std::process::Stdio::null());
    let children: Vec<_> = (0..8).map(|_| command.spawn().unwrap()).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    let in_folder = |folder: fs::DirEntry| fs::read_dir(folder.path()).unwrap().flatten();
    let entries: Vec<_> =
        fs::read_dir(cache.path()).unwrap().flatten().flat_map(in_folder).collect();
    assert_eq!(entries.len(), 1);
    expect_success(
        own_process().unwrap().env("COPRTHR_CACHE_DIR", entries[0].path().join("below a file")),
    );
}

#[test]
fn what_a_kernel_printed_is_out_before_it_crashes() {
    if let Some(mut command) = own_process() {
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), None, "it must have crashed");
        return assert!(String::from_utf8_lossy(&output.stdout).contains("last words 7"));
    }
    unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0) };
    let setup = Setup::new();
    let source = r#"kernel void k(volatile global int* p) { printf("last words %d", 7); *p = 1; }"#;
    let kernel = setup.kernel(source, "");
    set(kernel, 0, 0usize);
    setup.launch(kernel, 1);
    ok!(clFinish(setup.queue));
}

#[test]
#[ignore = "needs mdwe"]
fn kernels_run_where_memory_may_not_become_executable() {
    alone(|| {
        let refuse = libc::c_ulong::from(libc::PR_MDWE_REFUSE_EXEC_GAIN);
        let status = unsafe { libc::prctl(libc::PR_SET_MDWE, refuse, 0usize, 0usize, 0usize) };
        assert_eq!(status, 0, "PR_SET_MDWE needs Linux 6.3");
        let setup = Setup::new();
        let source = "global int n = 5; kernel void k(global int* p) { *p = n++; }";
        let (kernel, buffer) = (setup.kernel(source, "-cl-std=CL3.0"), setup.buffer(&[0]));
        set(kernel, 0, buffer);
        let next = || (setup.launch(kernel, 1), setup.read::<i32>(buffer)[0]).1;
        assert_eq!(next(), 5);
        // Neither the child's variables nor what it frees are the parent's.
        in_forked_child(|| {
            assert_eq!(next(), 6);
            ok!(clReleaseKernel(kernel));
            count_once(&setup);
        });
        assert_eq!(next(), 6);
        count_once(&setup);
    });
}
