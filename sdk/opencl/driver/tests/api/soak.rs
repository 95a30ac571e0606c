//! Memory stays flat however long a program runs.

use crate::guest::field;
use crate::support::*;

/// A leak of one allocation a round would be twice this.
const SLACK_BYTES_A_ROUND: usize = 16;

/// A leak shows in every stretch of rounds. Pools and the allocator grow only until they have met
/// their busiest moment, which on a loaded machine can come late.
fn assert_flat(rounds: usize, mut round: impl FnMut()) {
    let resident = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        1024 * field(&status, "RssAnon:").trim_end_matches(" kB").parse::<usize>().unwrap()
    };
    let growth = [(); 5].map(|()| {
        let before = resident();
        (0..rounds / 5).for_each(|_| round());
        resident().saturating_sub(before)
    });
    let is_flat = growth[1..].iter().any(|&bytes| bytes <= rounds / 5 * SLACK_BYTES_A_ROUND);
    assert!(is_flat, "resident memory grew by {growth:?} bytes");
}

#[test]
fn a_million_launches() {
    alone(|| {
        let setups = [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE].map(Setup::with);
        let counters = setups.each_ref().map(|setup| setup.counter(16));
        assert_flat(10_000, || {
            for (setup, (kernel, _)) in setups.iter().zip(counters) {
                (0..50).for_each(|_| ok!(clReleaseEvent(setup.launch_after(kernel, 16, &[]))));
                ok!(clFinish(setup.queue));
            }
        });
        assert_eq!(setups[0].read::<u32>(counters[0].1), [500_000; 16]);
    });
}

#[test]
fn ten_thousand_of_each_object() {
    alone(|| {
        assert_flat(10_000, || {
            let setup = Setup::new();
            let (kernel, buffer) = setup.counter(64);
            let region = cl_buffer_region { origin: 128, size: 128 };
            let part = create!(clCreateSubBuffer(
                buffer,
                0,
                CL_BUFFER_CREATE_TYPE_REGION,
                (&raw const region).cast()
            ))
            .unwrap();
            let gate = setup.user_event();
            let event = setup.launch_after(kernel, 64, &[gate]);
            ok!(clSetUserEventStatus(gate, CL_COMPLETE));
            assert_eq!(setup.read::<u32>(part), [1; 32]);
            cl!(clSVMFree(setup.context, cl!(clSVMAlloc(setup.context, 0, 64, 0))));

            // The device may lack these three.
            let format =
                cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
            let image = create!(clCreateImage2D(setup.context, 0, &format, 4, 4, 0, null_mut()));
            if let Ok(sampler) = create!(clCreateSampler(
                setup.context,
                CL_FALSE,
                CL_ADDRESS_NONE,
                CL_FILTER_NEAREST
            )) {
                ok!(clReleaseSampler(sampler));
            }
            let (properties, mut device) = ([CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0], null_mut());
            if cl!(clCreateSubDevices(
                setup.device,
                properties.as_ptr(),
                1,
                &mut device,
                null_mut()
            )) == CL_SUCCESS
            {
                ok!(clReleaseDevice(device));
            }

            [buffer, part]
                .into_iter()
                .chain(image)
                .for_each(|memory| ok!(clReleaseMemObject(memory)));
            [gate, event].into_iter().for_each(|event| ok!(clReleaseEvent(event)));
            ok!(clReleaseKernel(kernel));
            ok!(clReleaseCommandQueue(setup.queue));
            ok!(clReleaseContext(setup.context));
        });
    });
}
