use crate::support::{Bench, CORE_NUMBER, assert_says};
use coprthr_cpu::CpuDevice;
use coprthr_random_kernels::{check_on, seeds};
use coprthr_runtime::{Arg, Context, Program};

#[test]
#[ignore = "needs slow-tier"]
fn random_kernels_compute_what_they_must() {
    let bench = Bench::new();
    check_on(&bench.device, seeds(0, 300));
}

#[test]
#[ignore = "needs slow-tier"]
fn work_is_spread_over_all_cores() {
    let bench = Bench::new();
    let source = CORE_NUMBER.to_owned()
        + "kernel void who(global uint *out) { out[get_global_id(0)] = core_number(); }";
    let threads =
        bench.on_words(&bench.program(&source, ""), "who", &[99; 4096], [4096, 0]).unwrap();
    for thread in 0..16 {
        assert_eq!(threads.iter().filter(|&&found| found == thread).count(), 256);
    }
}

#[test]
#[ignore = "needs slow-tier"]
fn atomics_hold_among_cores() {
    let bench = Bench::new();
    let source = "kernel void count(global uint *out) {
        atomic_inc(out);
        atomic_max(out + 1, get_global_id(0));
        atom_add((global ulong *)(out + 2), 0x180000000ul);
    }";
    let counts = bench.on_words(&bench.program(source, ""), "count", &[0; 4], [5000, 10]);
    assert_eq!(counts.unwrap(), [5000, 4999, 0, 7500]);
}

#[test]
#[ignore = "needs slow-tier"]
fn programs_keep_their_own_variables_between_launches() {
    let bench = Bench::new();
    let source = "global uint total = START, steps[2] = {1, 10};
        global uint *global stride = &steps[1];
        kernel void add(global uint *out) { *out = total += *stride; }";
    let programs = [5, 700].map(|n| bench.program(source, &format!("-cl-std=CL3.0 -DSTART={n}")));
    let add = |which: usize| bench.on_words(&programs[which], "add", &[0], [1, 1]).unwrap()[0];
    assert_eq!([0, 1, 0, 1].map(add), [15, 710, 25, 720]);
}

#[test]
#[ignore = "needs slow-tier"]
fn only_a_kernel_that_is_too_large_runs_from_shared_memory() {
    let bench = Bench::new();
    let table: String = (0..9000).map(|n| format!("{},", n * n)).collect();
    let source = format!(
        "constant uint table[] = {{{table}}};
        kernel void large(global uint *io) {{ *io = table[*io] / io[1]; }}
        kernel void small(global uint *io) {{ *io += 1; }}"
    );
    let program = bench.program(&source, "");
    let log = program.record(0).log;
    assert_says(&log, &["kernel `large` takes 3", "from shared memory"]);
    assert!(!log.contains("small"), "{log}");
    assert_eq!(bench.on_words(&program, "large", &[8999, 3], [1, 1]).unwrap()[0], 8999 * 8999 / 3);
    assert_eq!(bench.on_words(&program, "small", &[1], [1, 1]).unwrap(), [2]);
}

#[test]
#[ignore = "needs slow-tier"]
fn local_and_private_data_overflow_to_shared_memory() {
    let bench = Bench::new();
    let source = "kernel void sums(global uint *io) {
        local uint tile[8192];
        uint own[WORDS], id = get_local_id(0), at = io[get_global_id(0)];
        for (uint i = 0; i < WORDS; i++) own[i] = i + id;
        for (uint i = id; i < 8192; i += 4) tile[i] = i * get_group_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        io[get_global_id(0)] = tile[8191 - id] + own[at];
    }";
    let sums = bench.on_words(&bench.program(source, "-DWORDS=3000"), "sums", &[2999; 80], [80, 4]);
    let expected: Vec<u32> = (0..80).map(|n| (8191 - n % 4) * (n / 4) + 2999 + n % 4).collect();
    assert_eq!(sums.unwrap(), expected);

    let _most_of_the_memory = [14, 12].map(|megabytes| bench.buffer(&vec![0u8; megabytes << 20]));
    let error = bench.on_words(&bench.program(source, "-DWORDS=30000"), "sums", &[0; 80], [80, 4]);
    assert_says(error.unwrap_err(), &["bytes of code", "for each of 16 cores", "no room"]);
}

#[test]
#[ignore = "needs slow-tier"]
fn a_context_with_the_cpu_lends_its_buffers() {
    let mut bench = Bench::new();
    bench.context = Context::new(vec![CpuDevice::discover(), bench.device.clone()]);
    let source = "kernel void twice(global uint *whole, global uint *part) {
        part[0] += 1; whole[32] *= 2; whole[0] = part[0];
    }";
    let whole = bench.buffer(&[3u32; 40]);
    assert!(whole.host_memory().is_some());
    let args = [whole.clone(), whole.part(128, 32).unwrap()].map(Arg::Buffer);
    let for_both = Program::from_source(bench.context.devices().into(), source.into());
    for_both.build(&[0, 1], "").unwrap();
    bench.run(bench.launch(&for_both, "twice", &args, [1, 1])).unwrap();
    let words = bench.read::<u32>(&whole);
    assert_eq!([words[0], words[1], words[32]], [8, 3, 8]);
}

#[test]
#[ignore = "needs slow-tier"]
fn objects_are_linked_and_binaries_reloaded() {
    let bench = Bench::new();
    let devices = || vec![bench.device.clone()];
    let objects = [
        "uint triple(uint x) { return 3 * x; }",
        "uint triple(uint); kernel void use(global uint *io) { *io = triple(*io); }",
    ]
    .map(|source| Program::from_source(devices(), source.into()));
    objects.iter().for_each(|object| object.compile(&[0], "", &[]).unwrap());
    let linked = Program::for_linking(devices());
    linked.link(&[&objects[0], &objects[1]], "").unwrap();
    let reloaded = Program::from_binaries(devices(), vec![linked.record(0).binary.unwrap()]);
    reloaded.build(&[0], "").unwrap();
    assert_eq!(bench.on_words(&reloaded, "use", &[14], [1, 1]).unwrap(), [42]);
}

#[test]
#[ignore = "needs slow-tier"]
fn the_optional_features_of_the_language_work() {
    let bench = Bench::new();
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef struct __attribute__((packed)) { uchar tag; uint value; } packed;
        uint generic_read(uint *p) { return *p; }
        kernel void all(global uint *io) {
            uint id = get_local_id(0), own = io[0] + id;
            uint sum = work_group_reduce_add(generic_read(&own)), part = sub_group_broadcast(own, 0);
            if (id > 0) return;
            io[1] = sum;
            io[2] = part;
            io[3] = (half)io[0] * (half)1.5f;
            io[4] = ((global packed *)(io + 5))->value;
            io[5] = vload4(0, (global uchar *)io + 21).w;
            io[7] = (ulong)io[0] * 0x123456789ul / 0x1234567ul;
            atomic_fetch_add((global atomic_uint *)io, 1);
        }";
    let words = [10, 0, 0, 0, 0, 0x3322_1100, 0x44, 0];
    let words = bench.on_words(&bench.program(source, "-cl-std=CL3.0"), "all", &words, [4, 4]);
    assert_eq!(words.unwrap(), [11, 46, 10, 15, 0x4433_2211, 0x44, 0x44, 2560]);
}
