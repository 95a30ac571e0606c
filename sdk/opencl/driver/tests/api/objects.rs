//! Platforms, devices, contexts, and the life of handles.

use crate::support::*;
use std::sync::Mutex;

#[test]
fn the_platform_is_named_and_answers_are_sized() {
    assert_eq!(text!(clGetPlatformInfo(platform(), CL_PLATFORM_NAME)), "coprthr");
    let mut short = [0u8; 7];
    let code = cl!(clGetPlatformInfo(
        platform(),
        CL_PLATFORM_NAME,
        7,
        short.as_mut_ptr().cast(),
        null_mut()
    ));
    assert_eq!((code, short), (CL_INVALID_VALUE, [0; 7]));
    let mut count = 9;
    let code = cl!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 0, null_mut(), &mut count));
    assert_eq!((code, count), (CL_DEVICE_NOT_FOUND, 0));
}

#[test]
fn a_handle_of_another_kind_is_refused() {
    let setup = Setup::new();
    assert_eq!(cl!(clRetainMemObject(setup.queue)), CL_INVALID_MEM_OBJECT);
    assert_eq!(cl!(clFinish(setup.context)), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(cl!(clReleaseKernel(null_mut())), CL_INVALID_KERNEL);
    let mut foreign = [8usize; 4];
    assert_eq!(cl!(clReleaseEvent(foreign.as_mut_ptr().cast())), CL_INVALID_EVENT);
}

#[test]
fn destructors_run_newest_first_once_nothing_uses_the_object() {
    static ORDER: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: *mut c_void, number: *mut c_void) {
        ORDER.lock().unwrap().push(number as usize);
    }
    let setup = Setup::new();
    let (kernel, buffer) = setup.counter(4);
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note), 2 as _));
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note), std::ptr::without_provenance_mut(1)));
    ok!(clSetContextDestructorCallback(setup.context, Some(note), 3 as _));
    let gate = setup.user_event();
    ok!(clReleaseEvent(setup.launch_after(kernel, 4, &[gate])));
    ok!(clReleaseMemObject(buffer));
    ok!(clReleaseContext(setup.context));
    assert_eq!(cl!(clReleaseContext(setup.context)), CL_INVALID_CONTEXT);
    assert!(ORDER.lock().unwrap().is_empty());

    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(setup.queue));
    assert_eq!(*ORDER.lock().unwrap(), [1, 2]);
    assert_eq!(setup.try_launch(kernel, &[4], &[]), CL_INVALID_MEM_OBJECT);
    ok!(clReleaseEvent(gate));
    ok!(clReleaseKernel(kernel));
    ok!(clReleaseCommandQueue(setup.queue));
    assert_eq!(*ORDER.lock().unwrap(), [1, 2, 3]);
}

#[test]
#[ignore = "needs two-cores"]
fn a_sub_device_runs_kernels() {
    let device = Setup::new().device;
    let units = info!(u32, clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS));
    let (properties, mut part) = ([CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0], null_mut());
    let code = cl!(clCreateSubDevices(device, properties.as_ptr(), 1, &mut part, null_mut()));
    assert_eq!(code, CL_SUCCESS, "the device has {units} compute units");
    assert_eq!(info!(u32, clGetDeviceInfo(part, CL_DEVICE_MAX_COMPUTE_UNITS)), 1);
    assert_eq!(list!(isize, clGetDeviceInfo(part, CL_DEVICE_PARTITION_TYPE)), properties);
    let setup = Setup::on(part, 0);
    let (kernel, buffer) = setup.counter(1000);
    setup.launch(kernel, 1000);
    assert_eq!(setup.read::<u32>(buffer), [1; 1000]);

    let context = create!(clCreateContext(null(), 2, [device, part].as_ptr(), None, null_mut()));
    let program = Setup { context: context.unwrap(), ..setup }.source(INCREMENT);
    ok!(clBuildProgram(program, 1, &device, null(), None, null_mut()));
    let inherited = info!(i32, clGetProgramBuildInfo(program, part, CL_PROGRAM_BUILD_STATUS));
    assert_eq!(inherited, CL_BUILD_SUCCESS);
}

#[test]
fn absent_features_say_so() {
    let setup = Setup::new();
    assert_eq!(info!(u32, clGetDeviceInfo(setup.device, CL_DEVICE_PIPE_SUPPORT)), CL_FALSE);
    assert_eq!(create!(clCreatePipe(setup.context, 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
    assert_eq!(
        create!(clCreateFromGLTexture(setup.context, 0, 0, 0, 0)),
        Err(CL_INVALID_OPERATION)
    );
}
