use crate::support::{Bench, assert_says};
use coprthr_runtime::Program;

const KERNELS: &str = "#include <e32_opencl_ext.h>
    kernel void poke(global uint *io) { if (get_global_id(0) == 5) *(global uint *)io[0] = 1; }
    kernel void meet(global uint *io) { barrier_thread_all(0); }
    kernel void stranger(global uint *io) { barrier_thread_pair(0, *io); }
    kernel void shared(global uint *io) { local uint all; *io = *memaddr(&all, 1, 0); }
    kernel void fine(global uint *io) { atomic_inc(io); }";

#[test]
#[ignore = "needs slow-tier"]
fn a_fault_names_core_and_address_and_the_next_launch_works() {
    let bench = Bench::new();
    let program = bench.program(KERNELS, "");
    for (kernel, word, items, parts) in [
        ("poke", 0x1234_5678, 16, ["core 0x849", "write 4 bytes at 0x12345678"]),
        ("poke", 0x8e00_0002, 16, ["core 0x849", "0x8e000002, which is not aligned"]),
        ("meet", 0, 17, ["kernel `meet`", "groups of at most 16"]),
        ("stranger", 4, 4, ["kernel `stranger`", "named thread 4"]),
        ("shared", 0, 2, ["kernel `shared`", "__local object at 0x808"]),
    ] {
        assert_says(bench.on_words(&program, kernel, &[word], [items, items]).unwrap_err(), &parts);
        assert_eq!(bench.on_words(&program, "fine", &[0], [50, 1]).unwrap(), [50]);
    }
}

#[test]
#[ignore = "needs slow-tier"]
fn a_function_that_nothing_defines_is_named_in_the_log() {
    let bench = Bench::new();
    let source = "int absent(int); kernel void use(global int *io) { *io = absent(*io); }";
    let program = Program::from_source(vec![bench.device], source.into());
    assert!(program.build(&[0], "").is_err());
    assert_says(program.record(0).log, &["undefined reference", "absent"]);
}
