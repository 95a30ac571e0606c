use crate::support::Bench;
use coprthr_runtime::Arg;

#[test]
#[ignore = "needs slow-tier"]
fn threads_pass_data_round_a_ring() {
    let bench = Bench::new();
    let source = "#include <e32_opencl_ext.h>
        kernel void ring(global uint *io) {
            local uint inbox[WORDS], outbox;
            uint self = get_thread_self();
            outbox = self;
            for (int step = 0; step < 300; step++) {
                memsend(&inbox[1], &outbox, 4, get_thread_next());
                barrier_thread_all();
                outbox = inbox[1];
                barrier_thread_all();
            }
            memrecv(&inbox[0], &outbox, 4, get_thread(-2));
            barrier_thread_pair(self ^ 1);
            io[self] = outbox + 100 * inbox[0] + 10000 * *(global uint *)memaddr(&inbox[0], self ^ 1);
        }";
    // With the larger array, the threads' memory is in overflow blocks.
    for (words, threads) in [(2, 16), (8000, 14)] {
        let program = bench.program(source, &format!("-DWORDS={words}"));
        let found = bench.on_words(&program, "ring", &vec![0; threads], [threads, 1]).unwrap();
        let before =
            |thread: usize, steps: usize| ((thread + 302 * threads - steps) % threads) as u32;
        let expected = |n| before(n, 300) + 100 * before(n, 302) + 10000 * before(n ^ 1, 302);
        assert_eq!(found, (0..threads).map(expected).collect::<Vec<_>>());
    }
}

#[test]
#[ignore = "needs slow-tier"]
fn a_mutex_in_a_buffer_or_a_core_excludes_the_others() {
    let bench = Bench::new();
    let source = "#include <e32_opencl_ext.h>
        kernel void count(volatile global uint *io) {
            local int own;
            mutex_init(&own);
            barrier_thread_all();
            global void *mutexes[2] = {(global void *)(io + 2), memaddr(&own, 3)};
            for (int i = 0; i < 40; i++) {
                mutex_lock(mutexes[i % 2]);
                uint count = io[i % 2] + (mutex_trylock(mutexes[i % 2]) != 0);
                for (int wait = 0; wait < 500; wait++) io[3]++;
                io[i % 2] = count;
                mutex_unlock(mutexes[i % 2]);
            }
            mutex_destroy(&own);
        }";
    let counts = bench.on_words(&bench.program(source, ""), "count", &[0; 4], [16, 1]);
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
