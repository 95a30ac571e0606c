//! What OpenCL 3.1 adds to the API, and the hints of queues.

use crate::support::*;

#[test]
fn the_version_and_its_rules_follow_from_the_extensions() {
    let setup = Setup::new();
    let names = text!(clGetDeviceInfo(setup.device, CL_DEVICE_EXTENSIONS));
    let required = "device_uuid extended_bit_ops integer_dot_product spirv_queries subgroup_rotate \
        subgroup_extended_types subgroup_shuffle subgroup_shuffle_relative suggested_local_work_size";
    let has = |name| names.split(' ').any(|own| own.strip_prefix("cl_khr_") == Some(name));
    let minor = u32::from(required.split(' ').all(has));
    let start = format!("OpenCL 3.{minor} ");
    assert!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_VERSION)).starts_with(&start));
    assert!(text!(clGetDeviceInfo(setup.device, CL_DEVICE_VERSION)).starts_with(&start));
    let languages = list!(u32, clGetDeviceInfo(setup.device, CL_DEVICE_OPENCL_C_ALL_VERSIONS));
    assert_eq!(languages[languages.len() - 17], make_version(3, minor, 0));

    let source = "kernel void k(global uint *p, local int *unused) { *p = __OPENCL_VERSION__; }";
    let (kernel, out) = (setup.kernel(source, ""), setup.buffer(&[0u32]));
    set(kernel, 0, out);
    ok!(clSetKernelArg(kernel, 1, 4, null()));
    let empty = cl!(clSetKernelArg(kernel, 1, 0, null()));
    assert_eq!(empty, [CL_INVALID_ARG_SIZE, CL_SUCCESS][minor as usize]);
    setup.launch(kernel, 1);
    assert_eq!(setup.read::<u32>(out), [300 + 10 * minor]);
}

#[test]
fn the_device_and_the_driver_have_different_uuids() {
    let device = Setup::new().device;
    let [own, again, drivers] = [CL_DEVICE_UUID, CL_DEVICE_UUID, CL_DRIVER_UUID]
        .map(|name| list!(u8, clGetDeviceInfo(device, name)));
    assert!(own.len() == 16 && own[6] >> 4 == 8 && own == again && own != drivers);
    assert_eq!(info!(cl_bool, clGetDeviceInfo(device, CL_DEVICE_LUID_VALID)), CL_FALSE);
}

#[test]
fn the_suggested_local_size_is_the_one_that_a_launch_gets() {
    let setup = Setup::new();
    let source = "kernel void k(global uint *p) {
        if (get_global_id(0) + get_global_id(1) == 0) p[0] = get_local_size(0), p[1] = get_local_size(1); }";
    let (kernel, out, mut size) = (setup.kernel(source, ""), setup.buffer(&[0u32; 2]), [0; 3]);
    let mut suggest = |global: [usize; 2]| {
        let (queue, global, place) = (setup.queue, global.as_ptr(), size.as_mut_ptr());
        (cl!(clGetKernelSuggestedLocalWorkSize(queue, kernel, 2, null(), global, place)), size)
    };
    assert_eq!(suggest([8, 8]).0, CL_INVALID_KERNEL_ARGS);
    set(kernel, 0, out);
    assert_eq!(suggest([8, 0]).0, CL_INVALID_GLOBAL_WORK_SIZE);
    for global in [[1920, 1080], [4, 4096], [1009, 3]] {
        assert_eq!(setup.try_launch(kernel, &global, &[]), CL_SUCCESS);
        let used = setup.read::<u32>(out);
        assert_eq!(suggest(global), (CL_SUCCESS, [used[0] as usize, used[1] as usize, 0]));
    }
}

#[test]
fn a_queue_with_any_hints_runs_its_commands_unasked() {
    let setup = Setup::new();
    let (kernel, buffer) = setup.counter(1);
    let queue = |priority: u64, throttle: u64| {
        let list = [CL_QUEUE_PRIORITY_KHR, priority, CL_QUEUE_THROTTLE_KHR, throttle, 0];
        create!(clCreateCommandQueueWithProperties(setup.context, setup.device, list.as_ptr()))
    };
    for (priority, throttle) in [(1, 1), (2, 2), (4, 4), (1, 4)] {
        let hinted = Setup { queue: queue(priority, throttle).unwrap(), ..setup };
        let event = hinted.launch_after(kernel, 1, &[]);
        eventually(|| status(event) == CL_COMPLETE);
    }
    assert_eq!(setup.read::<u32>(buffer), [4]);
    assert_eq!([queue(3, 2), queue(2, 0)], [Err(CL_INVALID_VALUE); 2]);
}
