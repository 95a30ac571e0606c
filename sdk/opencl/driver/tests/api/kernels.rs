//! Arguments and ranges.

use crate::support::*;

#[test]
fn each_work_item_of_an_uneven_offset_range_runs_once() {
    let setup = Setup::new();
    let source = "kernel void k(global uint* p) {
        size_t x = get_global_id(0) - 5, y = get_global_id(1) - 6, z = get_global_id(2) - 7;
        p[(z * get_global_size(1) + y) * get_global_size(0) + x] += 1;
    }";
    let (global, offset, local) = ([101, 37, 11], [5, 6, 7], [8, 5, 3]);
    for (options, local) in
        [("", null()), ("-cl-std=CL3.0", null()), ("-cl-std=CL3.0", local.as_ptr())]
    {
        let (kernel, buffer) =
            (setup.kernel(source, options), setup.buffer(&[0u32; 101 * 37 * 11]));
        set(kernel, 0, buffer);
        for _ in 0..3 {
            ok!(clEnqueueNDRangeKernel(
                setup.queue,
                kernel,
                3,
                offset.as_ptr(),
                global.as_ptr(),
                local,
                0,
                null(),
                null_mut()
            ));
        }
        assert!(setup.read::<u32>(buffer).iter().all(|&count| count == 3), "{options}");
    }
}

#[test]
fn arguments_are_captured_when_the_kernel_is_queued() {
    let setup = Setup::new();
    let source = "kernel void k(global long* out, local long* shared, char index, long4 value) {
        shared[get_local_id(0)] = value.w;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) out[index] = shared[1] + shared[2];
    }";
    let (kernel, buffer, gate) =
        (setup.kernel(source, ""), setup.buffer(&[0i64; 3]), setup.user_event());
    ok!(clEnqueueBarrierWithWaitList(setup.queue, 1, &gate, null_mut()));
    set(kernel, 0, buffer);
    ok!(clSetKernelArg(kernel, 1, 24, null()));
    for index in 0..3u8 {
        set(kernel, 2, index);
        set(kernel, 3, [0, 0, 0, 10 + i64::from(index)]);
        assert_eq!(setup.try_launch(kernel, &[3], &[3]), CL_SUCCESS);
    }
    ok!(clReleaseKernel(kernel));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(setup.read::<i64>(buffer), [20, 22, 24]);
}

#[test]
fn bad_launches_get_the_specifications_codes() {
    let setup = Setup::new();
    let kernel = setup.kernel("kernel void k(local int* scratch, int n) { scratch[0] = n; }", "");
    assert_eq!(setup.try_launch(kernel, &[8], &[]), CL_INVALID_KERNEL_ARGS);
    let word = (&raw const setup).cast();
    let settings = [(2, 4, word), (1, 8, word), (1, 4, null()), (0, 0, null()), (0, 4, word)];
    let is_3_0 = text!(clGetDeviceInfo(setup.device, CL_DEVICE_VERSION)).starts_with("OpenCL 3.0");
    let codes =
        settings.map(|(index, size, value)| cl!(clSetKernelArg(kernel, index, size, value)));
    assert_eq!(
        codes,
        [
            CL_INVALID_ARG_INDEX,
            CL_INVALID_ARG_SIZE,
            CL_INVALID_ARG_VALUE,
            if is_3_0 { CL_INVALID_ARG_SIZE } else { CL_SUCCESS },
            CL_INVALID_ARG_VALUE
        ]
    );
    set(kernel, 1, 0u32);
    ok!(clSetKernelArg(kernel, 0, usize::MAX, null()));
    assert_eq!(setup.try_launch(kernel, &[8], &[]), CL_OUT_OF_RESOURCES);
    ok!(clSetKernelArg(kernel, 0, 4, null()));
    let cases: [(&[usize], &[usize], cl_int); 7] = [
        (&[1; 4], &[], CL_INVALID_WORK_DIMENSION),
        (&[8], &[3], CL_INVALID_WORK_GROUP_SIZE),
        (&[8], &[0], CL_INVALID_WORK_GROUP_SIZE),
        (&[128, 128], &[128, 128], CL_INVALID_WORK_GROUP_SIZE),
        (&[8192], &[8192], CL_INVALID_WORK_ITEM_SIZE),
        (&[usize::MAX, 2], &[], CL_INVALID_GLOBAL_WORK_SIZE),
        (&[0], &[], CL_SUCCESS),
    ];
    for (global, local, code) in cases {
        assert_eq!(setup.try_launch(kernel, global, local), code, "{global:?} {local:?}");
    }
    ok!(clFinish(setup.queue));
}

#[test]
fn arguments_and_attributes_are_described() {
    let setup = Setup::new();
    let source = "__attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void k(global const float4* restrict points) {}";
    let kernel = setup.kernel(source, "-cl-kernel-arg-info");
    assert_eq!(text!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME)), "points");
    assert_eq!(text!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME)), "float4*");
    let qualifiers = info!(u64, clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, u64::from(CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
    assert_eq!(
        list!(
            usize,
            clGetKernelWorkGroupInfo(kernel, null_mut(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
        ),
        [4, 2, 1]
    );
    set(kernel, 0, 0usize);
    assert_eq!(setup.try_launch(kernel, &[8, 2], &[2, 2]), CL_INVALID_WORK_GROUP_SIZE);
}

#[test]
fn large_private_arrays_do_not_use_the_callers_stack() {
    let source = "kernel void k(global uint* p) {
        uint table[100000];
        for (uint i = 0; i < 100000; i++) table[i] = i + get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        p[get_global_id(0)] = table[p[get_global_id(0)]];
    }";
    let run = move || {
        let setup = Setup::new();
        let (kernel, buffer) = (setup.kernel(source, ""), setup.buffer(&[99_999u32; 32]));
        set(kernel, 0, buffer);
        assert_eq!(setup.try_launch(kernel, &[32], &[16]), CL_SUCCESS);
        assert!(setup.read::<u32>(buffer).into_iter().eq(99_999..100_031));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn printf_reaches_standard_output() {
    if let Some(mut command) = own_process() {
        return assert!(expect_success(&mut command).contains("item 0: 1.50,-2.00 done\n"));
    }
    let setup = Setup::new();
    let source = r#"kernel void k() { printf("item %d: %.2v2hlf %s\n", (int)get_global_id(0), (float2)(1.5f, -2), "done"); }"#;
    setup.launch(setup.kernel(source, ""), 1);
    ok!(clFinish(setup.queue));
}

#[test]
fn the_queries_of_sub_groups_agree_with_the_kernel() {
    let setup = Setup::new();
    for (attribute, size) in [("", 16), ("__attribute__((intel_reqd_sub_group_size(8)))", 8)] {
        let source = format!(
            "{attribute} kernel void k(global uint* p) {{ p[0] = get_max_sub_group_size(); p[1] = get_num_sub_groups(); }}"
        );
        let (kernel, buffer) = (setup.kernel(&source, ""), setup.buffer(&[0u32; 2]));
        let (device, items) = (setup.device, [35usize]);
        set(kernel, 0, buffer);
        let (queue, range) = (setup.queue, items.as_ptr());
        ok!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), range, range, 0, null(), null_mut()));
        let ask = |name| {
            let (bytes, mut answer) = (size_of::<usize>(), 0usize);
            let (input, place) = (range.cast(), (&raw mut answer).cast());
            ok!(clGetKernelSubGroupInfo(
                kernel,
                device,
                name,
                bytes,
                input,
                bytes,
                place,
                null_mut()
            ));
            answer as u32
        };
        let told =
            [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE]
                .map(ask);
        assert_eq!(told, [size, 35u32.div_ceil(size)]);
        assert_eq!(setup.read::<u32>(buffer), told);
        assert_eq!(ask(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL), if size == 8 { 8 } else { 0 });
    }
}
