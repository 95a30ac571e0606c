//! Groups whose work-items have a core each.

use crate::support::{Bench, CORE_NUMBER};
use coprthr_runtime::{Arg, NdRange};

#[test]
#[ignore = "needs slow-tier"]
fn sixteen_items_keep_sixteen_cores_busy_and_take_an_eighth_of_the_turns() {
    // The seventeenth has nothing to do, but makes the group too large for the chip.
    let source = "kernel void churn(global uint *io) {
        local uint seeds[17];
        uint id = get_local_id(0), x = io[id];
        for (int pass = 0; pass < 8; pass++) {
            seeds[id] = x;
            barrier(CLK_LOCAL_MEM_FENCE);
            x += seeds[(id + 1) % 16];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = 0; i < (id < 16 ? 5000 : 0); i++) x = (x ^ x >> 7) + i;
        }
        io[id] = x;
    }";
    let [(spread, many), (alone, one)] = [16, 17].map(|items| {
        let (bench, seeds) = (Bench::new(), Vec::from_iter(0..17));
        let words = bench.on_words(&bench.program(source, ""), "churn", &seeds, [items, items]);
        (words.unwrap()[..16].to_vec(), bench.simulator.turns())
    });
    println!("{many:?}\n{one:?}");
    assert_eq!(spread, alone);
    assert_eq!(one.working.iter().filter(|&&turns| turns > 0).count(), 1);
    assert!(many.working.iter().all(|&turns| turns > many.rounds * 3 / 4), "{many:?}");
    assert!(8 * many.rounds <= one.rounds, "{many:?} against {one:?}");
}

#[test]
#[ignore = "needs slow-tier"]
fn each_item_of_a_small_group_has_its_core_and_a_large_group_has_one() {
    let bench = Bench::new();
    let source = CORE_NUMBER.to_owned()
        + "kernel void who(global uint *out) { out[get_global_id(0)] = core_number(); }";
    let program = bench.program(&source, "");
    let cores =
        |items, group| bench.on_words(&program, "who", &vec![99; items], [items, group]).unwrap();
    assert_eq!(cores(32, 16), Vec::from_iter((0..32).map(|n| n % 16)));
    assert_eq!(cores(20, 5), Vec::from_iter((0..20).map(|n| n % 15)));
    assert_eq!(cores(34, 17), Vec::from_iter((0..34).map(|n| n / 17)));
}

#[test]
#[ignore = "needs slow-tier"]
fn ids_local_memory_and_atomics_hold_in_uneven_groups_of_two_dimensions() {
    let bench = Bench::new();
    let source = "kernel void tally(global uint *out) {
        local uint total;
        uint own = get_global_id(0) + 10 * get_global_id(1);
        if (get_local_linear_id() == 0) total = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&total, own);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint *places[] = {&total, &own, out};
        uint spaces = !!to_local(places[own / 999]) + !to_local(places[2 - own / 999]) + !!to_private(places[1 + own / 999]);
        out[get_global_linear_id()] = total + 1000 * (get_group_id(0) + 10 * get_local_size(1) + 100 * get_num_groups(0) + 1000 * spaces);
    }";
    let range =
        NdRange { dimensions: 2, offset: [1, 2, 0], global: [8, 3, 1], local: Some([3, 2, 1]) };
    let expected = |n: u32| {
        let group = |n: u32| (n % 8 / 3, n / 16);
        let total: u32 =
            (0..24).filter(|&m| group(m) == group(n)).map(|m| m % 8 + 1 + 10 * (m / 8 + 2)).sum();
        total + 1000 * (group(n).0 + 10 * (2 - group(n).1) + 3300)
    };
    let found = bench.on_range(&bench.program(source, "-cl-std=CL3.0"), "tally", range);
    assert_eq!(found, Vec::from_iter((0..24).map(expected)));
}

#[test]
#[ignore = "needs slow-tier"]
fn items_may_return_early_and_collectives_keep_their_order() {
    let bench = Bench::new();
    let source = "__attribute__((reqd_work_group_size(8, 1, 1))) kernel void dwindle(global uint *io) {
            local uint counts[8];
            uint id = get_local_id(0);
            for (uint round = 0; round <= id; round++) { counts[id] = round; barrier(CLK_LOCAL_MEM_FENCE); }
            io[get_global_id(0)] = id < 7 ? id : counts[0] + counts[3] + counts[6];
        }
        kernel void scan(global uint *io) {
            for (uint wait = 0; wait < 3000 * (8 - get_local_id(0)); wait++) ((volatile global uint *)io)[8];
            io[get_local_id(0)] = work_group_scan_inclusive_add(1u);
        }";
    let program = bench.program(source, "-cl-std=CL3.0");
    let found = bench.on_words(&program, "dwindle", &[0; 40], [40, 8]).unwrap();
    assert_eq!(found, [0, 1, 2, 3, 4, 5, 6, 9].repeat(5));
    assert_eq!(
        bench.on_words(&program, "scan", &[0; 9], [8, 8]).unwrap(),
        [1, 2, 3, 4, 5, 6, 7, 8, 0]
    );
}

#[test]
#[ignore = "needs slow-tier"]
fn a_neighbours_private_and_static_arrays_are_at_its_mesh_address() {
    let bench = Bench::new();
    let source = "#include <stdio.h>
        static int *in_core(int n, int *own) { return (int *)((32 + n / 4) << 26 | (8 + n % 4) << 20 | (uintptr_t)own); }
        static int launches[2] = {0, 7};
        void peek(int *out, int n) {
            int id = get_global_id(0), own[n], next = (id + 1) % 16;
            for (int j = 0; j < n; j++) own[j] = j * id;
            launches[1] += id;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[id] = in_core(next, own)[n - 1] + 100 * in_core(next, launches)[1];
        }
        void other(int *out) { *out = 0; }";
    let [program, rival] = ["-x c", "-x c -DOTHER"].map(|options| bench.program(source, options));
    let out = bench.buffer(&[0u32; 16]);
    for launches in 1..3 {
        let args = [Arg::Buffer(out.clone()), Arg::Value(4u32.to_le_bytes()[..].into())];
        bench.run(bench.launch(&program, "peek", &args, [16, 16])).unwrap();
        let expected = (1..17).map(|next| 3 * (next % 16) + 100 * (7 + launches * (next % 16)));
        assert_eq!(bench.read::<u32>(&out), Vec::from_iter(expected));
        bench.on_words(&rival, "other", &[0], [16, 16]).unwrap();
    }
}

#[test]
#[ignore = "needs slow-tier"]
fn a_group_does_not_wait_for_a_core_whose_kernel_waits_for_it() {
    let bench = Bench::new();
    let source = "void wait(int *p) { p[0] = 1; while (p[1] < 16); }
        void arrive(int *p) { barrier(0); atomic_inc(p + 1); }";
    let (program, words) = (bench.program(source, "-x c"), bench.buffer(&[0u32; 2]));
    let run = |name, items| {
        bench.run(bench.launch(&program, name, &[Arg::Buffer(words.clone())], [items, items]))
    };
    std::thread::scope(|scope| {
        scope.spawn(|| run("wait", 1).unwrap());
        while bench.read::<u32>(&words)[0] == 0 {
            std::thread::yield_now();
        }
        run("arrive", 16).unwrap();
    });
    assert_eq!(bench.read::<u32>(&words), [1, 16]);
}
