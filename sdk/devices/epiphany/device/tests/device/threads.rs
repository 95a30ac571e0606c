use crate::support::Bench;
use coprthr_runtime::{Arg, NdRange};

#[test]
#[ignore = "needs slow-tier"]
fn threads_pass_data_round_a_ring() {
    let bench = Bench::new();
    let source = "#include <e32_opencl_ext.h>
        kernel void ring(global uint *io) {
            uint box[WORDS], id = get_local_id(0), other = id ^ 1, right = 0;
            threadspec_t next = get_thread_next(0), partner = get_thread(1, &other);
            box[0] = get_global_id(0);
            for (int step = 0; step < 300; step++) {
                right += memrecv(&box[1], 4, get_thread_prev(0), XCL_NOWAIT) == 0;
                right += memsend(box, 4, next, 0) == box;
                barrier_thread_all(XCL_MEM_FENCE);
                right += memcopy(box, box + 1, 4, XCL_MEM_DMA) == box;
            }
            if (id % 2) memsend(box, 8, partner, 0);
            else right += memrecv(box + 2, 4, partner, 0) != box + 2;
            if (id % 2 == 0) memsync(box + 2, 4, partner, 0);
            barrier_thread_pair(0, partner);
            io[get_global_id(0)] = (right == 900) * (box[0] + 100 * box[2] + 10000 * *(uint *)memaddr(box, partner, 0));
        }";
    // With the larger array, the threads' memory is in overflow blocks.
    for (options, threads) in [("-DWORDS=3", 16), ("-DWORDS=8000", 14), ("-DWORDS=3 -x c", 6)] {
        let program = bench.program(source, options);
        assert_eq!(program.record(0).log, "");
        let items = 3 * threads;
        let found = bench.on_words(&program, "ring", &vec![0; items], [items, threads]).unwrap();
        let ends_with = |n: usize| (n - n % threads + (n + 300 * threads - 300) % threads) as u32;
        let expected = |n| ends_with(n) + 100 * ends_with(n | 1) + 10000 * ends_with(n ^ 1);
        assert_eq!(found, (0..items).map(expected).collect::<Vec<_>>(), "{options}");
    }
}

#[test]
#[ignore = "needs slow-tier"]
fn threads_have_neighbours_in_two_dimensions() {
    let bench = Bench::new();
    let source = "#include <e32_opencl_ext.h>
        kernel void grid(global uint *out) {
            uint across[2] = {3 - get_local_id(0), get_local_id(1)};
            out[get_thread_self()] = get_thread_next(1) + 100 * get_thread_prev(0) + 10000 * get_thread(2, across);
        }";
    let range =
        NdRange { dimensions: 2, offset: [0; 3], global: [4, 3, 1], local: Some([4, 3, 1]) };
    let expected = |n: u32| (n + 4) % 12 + 100 * (n / 4 * 4 + (n + 3) % 4) + 10000 * (n ^ 3);
    assert_eq!(
        bench.on_range(&bench.program(source, ""), "grid", range),
        Vec::from_iter((0..12).map(expected))
    );
}

#[test]
#[ignore = "needs slow-tier"]
fn a_mutex_in_a_buffer_or_a_core_excludes_the_others() {
    let bench = Bench::new();
    let source = "#include <e32_opencl_ext.h>
        void count(volatile unsigned *io) {
            mutex_t own;
            mutex_init(&own, NULL);
            barrier_thread_all(0);
            mutex_t *mutexes[2] = {(mutex_t *)(io + 2), &own};
            for (int i = 0; i < 40; i++) {
                uint failure = mutex_lock(mutexes[i % 2]);
                uint count = io[i % 2] + (mutex_trylock(mutexes[i % 2]) != 0) + failure;
                for (int wait = 0; wait < 500; wait++) io[3]++;
                io[i % 2] = count;
                mutex_unlock(mutexes[i % 2]);
            }
            mutex_destroy(&own);
        }";
    let counts = bench.on_words(&bench.program(source, "-x c"), "count", &[0; 4], [16, 16]);
    assert_eq!(counts.unwrap()[..3], [320, 320, 0]);
}

/// Each thread waits for its turn, and the last in the range has the first.
const RELAY: &str = "#include <stdcl.h>
    void relay(unsigned *baton, unsigned first) {
        float kept = get_global_id(0) * 0.5f;
        unsigned turn = first + get_global_size(0) - 1 - get_global_id(0);
        while (baton[0] != turn) {}
        baton[1] += 2 * kept;
        baton[0] = turn + 1;
    }";

#[test]
#[ignore = "needs slow-tier"]
fn launches_wait_for_each_other_and_the_host_even_with_more_threads_than_cores() {
    let bench = Bench::new();
    let (programs, baton) =
        (["", "-DOTHER"].map(|o| bench.program(RELAY, o)), bench.buffer(&[0u32; 2]));
    let relay = |program, first: u32, threads| {
        let args = [Arg::Buffer(baton.clone()), Arg::Value(first.to_le_bytes()[..].into())];
        let mut launch = bench.launch(program, "relay", &args, [threads, 1]);
        launch.all_at_once = true;
        bench.run(launch).unwrap();
    };
    std::thread::scope(|scope| {
        scope.spawn(|| relay(&programs[0], 4, 5));
        scope.spawn(|| relay(&programs[1], 1, 3));
        std::thread::sleep(std::time::Duration::from_millis(100));
        assert_eq!(bench.read::<u32>(&baton), [0, 0]);
        bench.write(&baton, &[1u32]);
    });
    assert_eq!(bench.read::<u32>(&baton), [9, 3 + 10]);
    relay(&programs[0], 9, 200);
    assert_eq!(bench.read::<u32>(&baton), [209, 13 + 199 * 100]);
}
