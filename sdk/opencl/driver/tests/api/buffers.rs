//! Buffers, their parts, maps, and shared virtual memory.

use crate::support::*;

fn part(buffer: cl_mem, flags: cl_mem_flags, origin: usize, size: usize) -> Result<cl_mem, cl_int> {
    let region = cl_buffer_region { origin, size };
    create!(clCreateSubBuffer(
        buffer,
        flags,
        CL_BUFFER_CREATE_TYPE_REGION,
        (&raw const region).cast()
    ))
}

#[test]
fn large_fills_and_copies_touch_exactly_their_range() {
    let (setup, n) = (Setup::new(), 3_000_017);
    let (first, second) = (setup.buffer(&vec![9u32; n]), setup.buffer(&vec![8u32; n]));
    let pattern = [1u32, 2, 3, 4];
    ok!(clEnqueueFillBuffer(
        setup.queue,
        first,
        pattern.as_ptr().cast(),
        16,
        16,
        4 * (n - 5),
        0,
        null(),
        null_mut()
    ));
    ok!(clEnqueueCopyBuffer(setup.queue, first, second, 0, 4, 4 * (n - 1), 0, null(), null_mut()));
    let expected = [&[8, 9, 9, 9, 9][..], &pattern.repeat((n - 5) / 4)].concat();
    assert!(setup.read::<u32>(second) == expected);
}

#[test]
fn rectangles_follow_their_pitches_and_overlap_is_refused() {
    let setup = Setup::new();
    let buffer = setup.buffer(&(0..64).collect::<Vec<u8>>());
    let mut host = [0u8; 12];
    let (origin, zero, region) = ([1, 2, 1], [0; 3], [2, 2, 2]);
    ok!(clEnqueueReadBufferRect(
        setup.queue,
        buffer,
        CL_TRUE,
        origin.as_ptr(),
        zero.as_ptr(),
        region.as_ptr(),
        4,
        16,
        3,
        0,
        host.as_mut_ptr().cast(),
        0,
        null(),
        null_mut()
    ));
    assert_eq!(host, [25, 26, 0, 29, 30, 0, 41, 42, 0, 45, 46, 0]);
    let copy_to = |to: [usize; 3]| {
        cl!(clEnqueueCopyBufferRect(
            setup.queue,
            buffer,
            buffer,
            zero.as_ptr(),
            to.as_ptr(),
            region.as_ptr(),
            4,
            16,
            4,
            16,
            0,
            null(),
            null_mut()
        ))
    };
    let codes = [[2, 0, 0], [1, 1, 1], [0, 0, 3], [0, 0, usize::MAX]].map(copy_to);
    assert_eq!(codes, [CL_SUCCESS, CL_MEM_COPY_OVERLAP, CL_INVALID_VALUE, CL_INVALID_VALUE]);
    assert_eq!(setup.read::<u8>(buffer)[..8], [0, 1, 0, 1, 4, 5, 4, 5]);
}

#[test]
fn a_sub_buffer_is_a_window_with_no_more_rights_than_its_parent() {
    let setup = Setup::new();
    let (kernel, whole) = setup.counter(96);
    let middle = part(whole, 0, 128, 128).unwrap();
    set(kernel, 0, middle);
    setup.launch(kernel, 32);
    assert_eq!(setup.read::<u32>(whole), [[0; 32], [1; 32], [0; 32]].concat());
    assert_eq!(
        cl!(clEnqueueCopyBuffer(setup.queue, whole, middle, 132, 0, 8, 0, null(), null_mut())),
        CL_MEM_COPY_OVERLAP
    );
    assert_eq!(part(whole, 0, 4, 4), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(part(whole, 0, 256, 129), Err(CL_INVALID_VALUE));
    assert_eq!(part(middle, 0, 0, 4), Err(CL_INVALID_MEM_OBJECT));
    let guarded = create!(clCreateBuffer(
        setup.context,
        CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
        4,
        null_mut()
    ))
    .unwrap();
    assert_eq!(part(guarded, CL_MEM_READ_WRITE, 0, 4), Err(CL_INVALID_VALUE));
    let inherited = part(guarded, 0, 0, 4).unwrap();
    let mapped = create!(clEnqueueMapBuffer(
        setup.queue,
        inherited,
        CL_TRUE,
        CL_MAP_READ,
        0,
        4,
        0,
        null(),
        null_mut()
    ));
    assert_eq!(mapped, Err(CL_INVALID_OPERATION));
}

#[test]
fn the_programs_own_memory_is_used_in_place_however_it_is_aligned() {
    let (setup, mut host) = (Setup::new(), vec![0u32; 1026]);
    let start = host[1..].as_mut_ptr();
    let buffer =
        create!(clCreateBuffer(setup.context, CL_MEM_USE_HOST_PTR, 4096, start.cast())).unwrap();
    let kernel = setup.kernel(INCREMENT, "");
    set(kernel, 0, buffer);
    setup.launch(kernel, 1024);
    let mapped = create!(clEnqueueMapBuffer(
        setup.queue,
        buffer,
        CL_TRUE,
        CL_MAP_READ,
        8,
        8,
        0,
        null(),
        null_mut()
    ))
    .unwrap();
    assert_eq!(mapped, start.wrapping_add(2).cast());
    assert_eq!(host, [&[0][..], &[1; 1024], &[0]].concat());
    let unmap = || cl!(clEnqueueUnmapMemObject(setup.queue, buffer, mapped, 0, null(), null_mut()));
    assert_eq!([unmap(), unmap()], [CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn kernels_follow_pointers_in_shared_memory() {
    let setup = Setup::new();
    let kernel =
        setup.kernel("kernel void k(global size_t* p) { *(global size_t*)p[0] = p[1]; }", "");
    let shared =
        cl!(clSVMAlloc(setup.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 4096)).cast::<[usize; 2]>();
    assert!(!shared.is_null() && shared.addr().is_multiple_of(4096));
    let mut on_the_stack = 0usize;
    unsafe { shared.write([&raw mut on_the_stack as usize, 42]) };
    ok!(clSetKernelArgSVMPointer(kernel, 0, shared.cast()));
    setup.launch(kernel, 1);
    ok!(clEnqueueSVMFree(
        setup.queue,
        1,
        &mut shared.cast(),
        None,
        null_mut(),
        0,
        null(),
        null_mut()
    ));
    ok!(clFinish(setup.queue));
    assert_eq!(on_the_stack, 42);
}

#[test]
fn a_native_kernel_gets_its_buffers_addresses() {
    extern "C" fn store(args: *mut c_void) {
        let [value, address] = unsafe { args.cast::<[usize; 2]>().read() };
        unsafe { (address as *mut usize).write(value) };
    }
    let setup = Setup::new();
    let buffer = setup.buffer(&[0usize]);
    let mut args = [7, buffer as usize];
    let (start, mut location) = (args.as_mut_ptr(), (&raw const args[1]).cast());
    ok!(clEnqueueNativeKernel(
        setup.queue,
        Some(store),
        start.cast(),
        size_of_val(&args),
        1,
        &buffer,
        &mut location,
        0,
        null(),
        null_mut()
    ));
    assert_eq!(setup.read::<usize>(buffer), [7]);
}

#[test]
fn many_open_maps_are_counted_and_closed_in_any_order() {
    let setup = Setup::new();
    let buffer = setup.buffer(&vec![0u8; 20_000]);
    let map = |offset: usize| {
        create!(clEnqueueMapBuffer(
            setup.queue,
            buffer,
            CL_TRUE,
            CL_MAP_READ,
            offset,
            1,
            0,
            null(),
            null_mut()
        ))
    };
    let unmap = |at| cl!(clEnqueueUnmapMemObject(setup.queue, buffer, at, 0, null(), null_mut()));
    let count = || info!(u32, clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT));
    let mapped = Vec::from_iter((0..40_000).map(|index| map(index % 20_000).unwrap()));
    assert_eq!(count(), 40_000);
    assert!(mapped.iter().all(|&address| unmap(address) == CL_SUCCESS));
    assert_eq!((count(), unmap(mapped[0])), (0, CL_INVALID_VALUE));
}
