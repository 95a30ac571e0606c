//! Features of OpenCL C that the random kernels do not use.

use crate::support::{Program, buffer, line};

#[test]
fn printf_runs_once_for_each_active_item_in_order() {
    let program = Program::build(
        r#"kernel void k(global int *in) { int x = in[get_global_id(0)]; if (x & 1) printf("%d %v2hlf;", x, (float2)(x, 0.5f)); }"#,
    );
    assert_eq!(
        program.run("k", line(4, 4), &mut [buffer(&mut [1, 2, -3, 4])]),
        "1 1.000000,0.500000;-3 -3.000000,0.500000;"
    );
}
