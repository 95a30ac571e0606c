//! `cl_intel_unified_shared_memory`.

use crate::support::*;

const KINDS: [cl_uint; 3] =
    [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL];

fn try_allocate(
    setup: &Setup,
    kind: cl_uint,
    properties: &[u64],
    bytes: usize,
    align: u32,
) -> Result<*mut u32, cl_int> {
    let (&Setup { context, device, .. }, list, mut code) = (setup, properties.as_ptr(), 1);
    let made = match kind {
        CL_MEM_TYPE_HOST_INTEL => {
            extension!(clHostMemAllocINTEL_t(context, list, bytes, align, &mut code))
        }
        CL_MEM_TYPE_DEVICE_INTEL => {
            extension!(clDeviceMemAllocINTEL_t(context, device, list, bytes, align, &mut code))
        }
        _ => extension!(clSharedMemAllocINTEL_t(context, device, list, bytes, align, &mut code)),
    };
    if made.is_null() { Err(code) } else { Ok(made.cast()) }
}

pub fn allocate(setup: &Setup, kind: cl_uint, words: usize) -> *mut u32 {
    try_allocate(setup, kind, &[0], words * 4, 0).unwrap()
}

fn describe(setup: &Setup, pointer: *mut u32) -> [u64; 5] {
    let names = [
        CL_MEM_ALLOC_TYPE_INTEL,
        CL_MEM_ALLOC_BASE_PTR_INTEL,
        CL_MEM_ALLOC_SIZE_INTEL,
        CL_MEM_ALLOC_DEVICE_INTEL,
        CL_MEM_ALLOC_FLAGS_INTEL as cl_uint,
    ];
    names.map(|name| {
        let (mut answer, context, pointer) = (0u64, setup.context, pointer.cast());
        let place = (&raw mut answer).cast();
        let code = extension!(clGetMemAllocInfoINTEL_t(context, pointer, name, 8, place, &mut 0));
        assert_eq!(code, CL_SUCCESS);
        answer
    })
}

fn copy(setup: &Setup, to: *mut u32, from: *const u32, words: usize) -> cl_int {
    let (queue, to, from, no_event) = (setup.queue, to.cast(), from.cast(), null_mut());
    extension!(clEnqueueMemcpyINTEL_t(queue, CL_TRUE, to, from, words * 4, 0, null(), no_event))
}

fn fill(setup: &Setup, to: *mut u32, word: u32, bytes: usize) -> cl_int {
    let (queue, to, pattern) = (setup.queue, to.cast(), (&raw const word).cast());
    extension!(clEnqueueMemFillINTEL_t(queue, to, pattern, 4, bytes, 0, null(), null_mut()))
}

pub fn set_pointer(kernel: cl_kernel, index: u32, pointer: *mut u32) {
    let code = extension!(clSetKernelArgMemPointerINTEL_t(kernel, index, pointer.cast()));
    assert_eq!(code, CL_SUCCESS);
}

#[test]
fn every_kind_is_filled_counted_in_copied_described_and_freed() {
    let setup = Setup::new();
    let names = text!(clGetDeviceInfo(setup.device, CL_DEVICE_EXTENSIONS));
    assert!(names.contains("cl_intel_unified_shared_memory"));
    assert_eq!(
        info!(u64, clGetDeviceInfo(setup.device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL)),
        15
    );
    let (kernel, flags) = (setup.kernel(INCREMENT, ""), CL_MEM_ALLOC_WRITE_COMBINED_INTEL);
    for kind in KINDS {
        let start = try_allocate(&setup, kind, &[CL_MEM_ALLOC_FLAGS_INTEL, flags, 0], 16, 4096);
        let (start, mut result) = (start.unwrap(), [0; 4]);
        assert_eq!((start.addr() % 4096, fill(&setup, start, 7, 16)), (0, CL_SUCCESS));
        set_pointer(kernel, 0, start.wrapping_add(1));
        setup.launch(kernel, 2);
        assert_eq!((copy(&setup, result.as_mut_ptr(), start, 4), result), (0, [7, 8, 8, 7]));

        let device = if kind == CL_MEM_TYPE_HOST_INTEL { 0 } else { setup.device.addr() as u64 };
        let unknown = [CL_MEM_TYPE_UNKNOWN_INTEL.into(), 0, 0, 0, 0];
        let known = [kind.into(), start.addr() as u64, 16, device, flags];
        assert_eq!([3, 4].map(|at| describe(&setup, start.wrapping_add(at))), [known, unknown]);
        let free = |at| extension!(clMemFreeINTEL_t(setup.context, start.wrapping_add(at).cast()));
        assert_eq!([1, 0, 0].map(free), [CL_INVALID_VALUE, CL_SUCCESS, CL_INVALID_VALUE]);
        assert_eq!(describe(&setup, start), unknown);
    }
}

#[test]
fn a_blocking_free_waits_for_the_kernels_of_other_queues() {
    let setup = Setup::new();
    let source = "typedef struct { ulong address; } Capture;
        kernel void k(Capture capture) { *(global uint*)capture.address = 1; }";
    let (kernel, target) = (setup.kernel(source, ""), allocate(&setup, KINDS[1], 1));
    set(kernel, 0, target.addr() as u64);
    let (name, yes) = (CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, CL_TRUE);
    ok!(clSetKernelExecInfo(kernel, name, 4, (&raw const yes).cast()));
    let (other, gate) = (setup.queue(0), setup.user_event());
    let done = other.launch_after(kernel, 1, &[gate]);
    ok!(clReleaseCommandQueue(other.queue));
    let gate = gate as usize;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            ok!(clSetUserEventStatus(gate as cl_event, CL_COMPLETE));
        });
        assert_eq!(extension!(clMemBlockingFreeINTEL_t(setup.context, target.cast())), 0);
        assert_eq!(status(done), CL_COMPLETE);
    });
}

#[test]
fn misuse_gets_the_specified_codes() {
    let (setup, name) = (Setup::new(), CL_MEM_ALLOC_FLAGS_INTEL);
    let on_host = CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    for kind in KINDS {
        assert_eq!(try_allocate(&setup, kind, &[0], 0, 0), Err(CL_INVALID_BUFFER_SIZE));
        assert_eq!(try_allocate(&setup, kind, &[0], 4, 3), Err(CL_INVALID_VALUE));
        for wrong in [&[1, 1, 0][..], &[name, 0, name, 0, 0], &[name, 6, 0], &[name, 8, 0]] {
            assert_eq!(try_allocate(&setup, kind, wrong, 4, 0), Err(CL_INVALID_PROPERTY));
        }
        let placed = try_allocate(&setup, kind, &[name, on_host, 0], 4, 0);
        assert_eq!(placed.is_ok(), kind == CL_MEM_TYPE_SHARED_INTEL);
    }
    let start = allocate(&setup, CL_MEM_TYPE_SHARED_INTEL, 4);
    assert_eq!(copy(&setup, start, start.wrapping_add(1), 2), CL_MEM_COPY_OVERLAP);
    assert_eq!(copy(&setup, start, [0; 5].as_ptr(), 5), CL_INVALID_VALUE);
    assert_eq!(copy(&setup, start, null(), 1), CL_INVALID_VALUE);
    assert_eq!([6, 20].map(|bytes| fill(&setup, start, 0, bytes)), [CL_INVALID_VALUE; 2]);
    assert_eq!(fill(&setup, start.wrapping_byte_add(2), 0, 4), CL_INVALID_VALUE);
}
