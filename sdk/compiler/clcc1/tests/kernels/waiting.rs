//! Work-items that wait in a loop for later ones of their group.

use crate::results::{each, kernel, native_results};
use crate::sub_groups::check_everywhere;
use crate::support::Program;
use coprthr_abi::request::{DEBUG_FLAG, Dialect, UNOPTIMISED_FLAG};

#[test]
fn sub_groups_pass_a_token_backwards_and_keep_their_values_and_masks() {
    let body = "local atomic_int token; int count = get_num_sub_groups(), own[2] = {me, -me};
        double kept = me; bool is_odd = me % 2;
        if (me == 0) atomic_init(&token, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int lap = 0; lap < items / 12; lap++) {
            int turn = lap * count + count - 1 - get_sub_group_id();
            if (get_sub_group_local_id() == 1) while (atomic_load(&token) != turn) kept = fabs(kept);
            x += sub_group_reduce_add(is_odd + own[lap % 2]) + kept;
            if (sub_group_elect()) atomic_fetch_add(&token, 1);
        }";
    for size in [4, 32] {
        let attribute = format!("__attribute__((intel_reqd_sub_group_size({size})))");
        check_everywhere(&attribute, body, &[[38, 1, 1], [4, 9, 1]], |me, items| {
            let members = me & -size..items.min((me & -size) + size);
            members.map(|other| 3 * (other % 2) + other).sum::<i32>() + 3 * me
        });
    }
}

#[test]
fn so_do_work_items_of_a_kernel_without_sub_groups_or_barriers() {
    let body = "volatile global int *next = out + i + 1; int own[40]; own[l] = 2;
        if (i % 37 < 36) while (*next == 0);
        out[i] = own[i % 37] + (i % 37 < 36 ? *next : 0);";
    for flag in ["-w", UNOPTIMISED_FLAG, DEBUG_FLAG] {
        let mut request = kernel(Dialect::OpenCl(120), "", body);
        request.options.clang_flags.push(flag.into());
        assert_eq!(native_results(&request), each(|i| 2 * (37 - i % 37)), "{flag}");
    }
}

#[test]
fn a_loop_that_only_retries_a_swap_takes_no_turns() {
    let takes_turns = |body: &str| {
        let source =
            format!("kernel void k(volatile global int *p, float x) {{ int old; {body} }}");
        Program::build(&source).kernels[0].private_bytes_per_item > 0
    };
    let sum = "as_int(as_float(old) + x)";
    assert!(!takes_turns(&format!("do old = *p; while (atomic_cmpxchg(p, old, {sum}) != old);")));
    assert!(!takes_turns(&format!(
        "int found = *p; do {{ old = found; found = atomic_cmpxchg(p, old, {sum}); }} while (found != old);"
    )));
    assert!(takes_turns("while (atomic_cmpxchg(p, 0, 1) != 0);"));
    assert!(takes_turns(
        "do old = *p; while (old == 0 || atomic_cmpxchg(p, old, old - 1) != old);"
    ));
}
