//! `cl_khr_command_buffer`, with mutable dispatch.

use crate::support::*;

const APPEND: &str = "kernel void k(global uint* p, uint digit) {
    if (digit > 9) __builtin_trap();
    p[get_global_id(0)] = 10 * p[get_global_id(0)] + digit; }";

#[derive(Clone, Copy)]
struct Commands(cl_command_buffer_khr);

impl Commands {
    fn new(setup: &Setup, flags: u64) -> Self {
        let (list, mut code) = ([CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0], 1);
        let made =
            extension!(clCreateCommandBufferKHR_t(1, &setup.queue, list.as_ptr(), &mut code));
        assert_eq!(code, CL_SUCCESS);
        Self(made)
    }

    fn launch(self, kernel: cl_kernel, items: usize, after: &[u32]) -> Result<*mut c_void, cl_int> {
        let (count, mut handle) = (after.len() as u32, null_mut());
        let after = if count == 0 { null() } else { after.as_ptr() };
        let (nowhere, none) = (null_mut(), null());
        match extension!(clCommandNDRangeKernelKHR_t(
            self.0,
            nowhere,
            null(),
            kernel,
            1,
            none,
            &items,
            none,
            count,
            after,
            null_mut(),
            &mut handle
        )) {
            CL_SUCCESS => Ok(handle),
            code => Err(code),
        }
    }

    fn finalise(self) -> cl_int {
        extension!(clFinalizeCommandBufferKHR_t(self.0))
    }

    fn replay(self, after: &[cl_event]) -> cl_int {
        let (count, list) = (after.len() as u32, after.first().map_or(null(), std::ptr::from_ref));
        extension!(clEnqueueCommandBufferKHR_t(0, null_mut(), self.0, count, list, null_mut()))
    }

    /// Each update has a command, an argument's index, its value and a global size.
    fn update(self, updates: &[(*mut c_void, u32, u32, usize)]) -> cl_int {
        let args = Vec::from_iter(updates.iter().map(|(_, arg_index, digit, _)| {
            let arg_value = std::ptr::from_ref(digit).cast();
            cl_mutable_dispatch_arg_khr { arg_index: *arg_index, arg_size: 4, arg_value }
        }));
        let configs =
            Vec::from_iter(updates.iter().zip(&args).map(|((command, .., items), arg)| {
                cl_mutable_dispatch_config_khr {
                    command: *command,
                    num_args: 1,
                    arg_list: arg,
                    global_work_size: items,
                    ..unsafe { std::mem::zeroed() }
                }
            }));
        let (mut list, types) = (Vec::from_iter(configs.iter().map(std::ptr::from_ref)), [0; 4]);
        let (count, list) = (list.len() as u32, list.as_mut_ptr().cast());
        extension!(clUpdateMutableCommandsKHR_t(self.0, count, types.as_ptr(), list))
    }
}

fn appender(setup: &Setup) -> (cl_kernel, cl_mem) {
    let (kernel, digits) = (setup.kernel(APPEND, ""), setup.buffer(&[0u32; 2]));
    set(kernel, 0, digits);
    (kernel, digits)
}

#[test]
fn commands_replay_in_order_with_the_arguments_of_their_recording() {
    let setup = Setup::with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let ((kernel, digits), commands) = (appender(&setup), Commands::new(&setup, 0));
    for (digit, after) in [(1u32, &[][..]), (2, &[0]), (3, &[0, 1])] {
        set(kernel, 1, digit);
        commands.launch(kernel, 1, after).unwrap();
    }
    let (buffer, none) = (commands.0, null_mut());
    let code = extension!(clCommandCopyBufferKHR_t(
        buffer,
        none,
        null(),
        digits,
        digits,
        0,
        4,
        4,
        1,
        &2,
        &mut 0,
        null_mut()
    ));
    assert_eq!([code, commands.finalise()], [CL_SUCCESS; 2]);
    ok!(clReleaseKernel(kernel));
    for expected in [123, 123_123] {
        assert_eq!(commands.replay(&[]), CL_SUCCESS);
        ok!(clFinish(setup.queue));
        assert_eq!(setup.read::<u32>(digits), [expected; 2]);
    }
}

#[test]
fn an_update_is_whole_or_nothing_and_spares_the_replays_before_it() {
    let setup = Setup::new();
    let flags = CL_COMMAND_BUFFER_MUTABLE_KHR;
    let ((kernel, digits), commands) = (appender(&setup), Commands::new(&setup, flags));
    let (launch, gate) = (commands.launch(kernel, 1, &[]).unwrap(), setup.user_event());
    assert_eq!([commands.finalise(), commands.replay(&[])], [CL_SUCCESS, CL_INVALID_OPERATION]);
    assert_eq!([commands.update(&[(launch, 1, 4, 1)]), commands.replay(&[gate])], [CL_SUCCESS; 2]);
    assert_eq!([commands.update(&[(launch, 1, 5, 2)]), commands.replay(&[])], [CL_SUCCESS; 2]);
    assert_eq!(commands.update(&[(launch, 1, 6, 1), (launch, 2, 0, 1)]), CL_INVALID_ARG_INDEX);
    assert_eq!(commands.replay(&[]), CL_SUCCESS);
    assert_eq!(extension!(clReleaseCommandBufferKHR_t(commands.0)), CL_SUCCESS);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(setup.read::<u32>(digits), [455, 55]);
}

#[test]
fn a_step_that_fails_ends_the_replay() {
    let setup = Setup::new();
    let ((kernel, digits), commands) = (appender(&setup), Commands::new(&setup, 0));
    for digit in [1u32, 10, 2] {
        set(kernel, 1, digit);
        commands.launch(kernel, 2, &[]).unwrap();
    }
    assert_eq!([commands.finalise(), commands.replay(&[])], [CL_SUCCESS; 2]);
    assert_eq!(cl!(clFinish(setup.queue)), CL_INVALID_OPERATION);
    assert_eq!(setup.read::<u32>(digits), [1, 1]);
}

#[test]
fn misuse_gets_the_specified_codes() {
    let setup = Setup::new();
    let ((kernel, _), commands) = (appender(&setup), Commands::new(&setup, 0));
    assert_eq!(commands.launch(kernel, 1, &[]), Err(CL_INVALID_KERNEL_ARGS));
    set(kernel, 1, 1u32);
    assert_eq!(commands.launch(kernel, 1, &[0]), Err(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR));
    let launch = commands.launch(kernel, 1, &[]).unwrap();
    assert_eq!([commands.replay(&[]), commands.finalise()], [CL_INVALID_OPERATION, CL_SUCCESS]);
    assert_eq!(commands.launch(kernel, 1, &[]), Err(CL_INVALID_OPERATION));
    assert_eq!(
        [commands.finalise(), commands.update(&[(launch, 1, 1, 1)])],
        [CL_INVALID_OPERATION; 2]
    );
    let other = Commands::new(&setup, CL_COMMAND_BUFFER_MUTABLE_KHR);
    assert_eq!([other.finalise(), other.replay(&[])], [CL_SUCCESS; 2]);
    assert_eq!(other.update(&[(launch, 1, 1, 1)]), CL_INVALID_MUTABLE_COMMAND_KHR);
    assert_eq!(Commands(setup.queue).finalise(), CL_INVALID_COMMAND_BUFFER_KHR);
}
