//! Values that are kept across barriers, and groups that do not keep together.

use crate::results::{each, kernel, native_results, results, results_of, run};
use crate::support::Program;
use coprthr_abi::request::Dialect;

const WAIT: &str = "#define WAIT barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";

/// In every back end, and at some forced widths.
fn check(declarations: &str, body: &str, expected: impl Fn(i32) -> i32) {
    let mut request = kernel(Dialect::OpenCl(300), &format!("{WAIT}\n{declarations}"), body);
    assert_eq!(results_of(&request), each(&expected), "{body}");
    for width in [1, 4, 64] {
        request.tuning.vector_width = Some(width);
        assert_eq!(native_results(&request), each(&expected), "{body} at width {width}");
    }
}

#[test]
fn a_value_that_one_item_read_survives_its_overwriting_the_source() {
    let places = [
        ("", "local int count;", "count"),
        ("", "local int counts[3];", "counts[2]"),
        ("global int count;", "", "count"),
        ("", "", "out[get_group_id(0) * 37 + 5]"),
    ];
    for (outer, inner, place) in places {
        for overwrite in [format!("{place} = 0"), format!("atomic_xchg(&{place}, 0)")] {
            let body = format!(
                "{inner} int old = 0; if (l == 1) {place} = 64; WAIT;
                 if (l == 1) old = {place}; if (l != 5) out[i] = 1; if (l == 1) {overwrite}; WAIT;
                 out[i] = l == 1 ? 2 * old + l : 7;"
            );
            check(outer, &body, |i| if i % 37 == 1 { 129 } else { 7 });
        }
    }
}

#[test]
fn so_does_what_follows_from_a_value_that_all_items_read() {
    let body = "local int count; if (l == 0) count = 3; WAIT;
        int sum = 0; for (int j = count; j > 0; j--) sum += j * j * j;
        if (l == 0) count = 0; WAIT; out[i] = l == 0 ? sum : 7;";
    check("", body, |i| if i % 37 == 0 { 36 } else { 7 });
}

#[test]
fn items_meet_though_each_arm_of_a_branch_has_its_own_barrier() {
    let body = "if (l == 0) { WAIT; for (int j = 1; j < 37; j++) out[i] += out[i + j]; }
        else { out[i] = l; WAIT; }";
    let expected = |i| if i % 37 == 0 { 666 } else { i % 37 };
    check("", body, expected);
    assert_eq!(results_of(&kernel(Dialect::PlainC, WAIT, body)), each(expected));
}

#[test]
fn items_meet_in_different_rounds_of_a_loop() {
    // Each waits three times. What it reads after the nth wait, its neighbour wrote before that one.
    let body = "local int board[3][37]; int sum = 0, waits = 0;
        for (int round = 0; round < 6 + get_group_id(1); round++)
            if (round >= l % 4 && waits < 3) {
                board[waits][l] = round; WAIT; sum = 100 * sum + 10 * round + board[waits++][(l + 1) % 37];
            }
        out[i] = sum;";
    check("", body, |i| {
        let (own, next) = (i % 37 % 4, (i + 1) % 37 % 4);
        (0..3).fold(0, |sum, wait| 100 * sum + 10 * (own + wait) + next + wait)
    });
}

#[test]
fn an_item_that_is_a_barrier_behind_has_its_own_counter() {
    let body = "local int clock; if (l == 36) clock = 0; if (l % 2) WAIT; int seen = 0;
        for (int round = 1; round < 4 + get_group_id(1); round++) {
            WAIT; if (l == 36) clock = round; if (l % 2) seen = 10 * seen + clock;
            WAIT; if (l % 2 == 0) seen += round;
        }
        out[i] = l % 2 ? seen > 0 : seen;";
    check("", body, |i| if i % 37 % 2 == 1 { 1 } else { 6 });
}

#[test]
fn a_region_that_starts_in_the_middle_of_a_loop_is_widened() {
    let body = "int x = l; for (int round = 0; round < 5 + get_group_id(1); round++) {
            if (round % 2) { WAIT; out[i] += x; if (x % 3 == 0) continue; }
            out[i] += 2; x = 5 * x + round;
        }";
    check("", body, |i| {
        let step = |(x, sum), round| match (round % 2, x % 3) {
            (1, 0) => (x, sum + x),
            (waits, _) => (5 * x + round, sum + waits * x + 2),
        };
        (0..5).fold((i % 37, 0), step).1
    });
    let program = Program::build_all(&kernel(Dialect::OpenCl(300), WAIT, body)).remove(0);
    let remarks = &program.kernels[0].remarks;
    assert!(remarks.iter().all(|remark| remark.contains("width")), "{remarks:?}");
}

#[test]
fn a_pragma_does_not_multiply_a_loop_of_barriers() {
    let body = "_Pragma(\"unroll\") for (int j = 0; j < 200; j++) { out[i] += j * l; WAIT; }";
    let program = Program::build_all(&kernel(Dialect::OpenCl(120), WAIT, body)).remove(0);
    assert_eq!(program.kernels[0].remarks.len(), 2);
    assert_eq!(run(&program), each(|i| 19900 * (i % 37)));
}

#[test]
fn three_ways_to_wait_and_one_to_return() {
    let body = "local int board[37]; float scale = out[i - l + 36] + 0.5f; int x = 0;
        switch (l % 4) {
        case 0: board[l] = 10; WAIT; x = board[l + (l < 36)]; WAIT; break;
        case 1: board[l] = 20; for (int j = 0; j < 2 + get_group_id(1); j++) { WAIT; x += board[l + 1]; } break;
        case 2: board[l] = 30; WAIT; x = 1; WAIT; x += board[l - 2]; break;
        default: return;
        }
        out[i] = x * scale;";
    check("", body, |i| if i % 37 == 36 { 5 } else { [10, 30, 5, 0][i as usize % 37 % 4] });
}

#[test]
fn an_address_that_a_loop_found_can_be_used_after_it() {
    let body = "local int row[40]; row[l] = l % 5; if (l < 3) row[37 + l] = 0; WAIT;
        local int *p = row + l; while (*++p != 0); out[i] = p[-1] + 10 * (p - row);";
    let expected = each(|i| {
        let found = ((i % 37 / 5 + 1) * 5).min(37);
        (found - 1) % 5 + 10 * found
    });
    assert_eq!(results(WAIT, body), expected);
}
