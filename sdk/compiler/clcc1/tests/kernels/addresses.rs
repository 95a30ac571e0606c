//! Signed indices, which are taken apart, and ids that wrap when a kernel cuts them to 32 bits.

use crate::support::{Program, buffer, host_levels, line, request, value};
use coprthr_abi::request::Request;

const MIDDLE: i32 = 8000;
const N: i32 = 13;

type Index = fn(i32, i32, i32) -> i32;

/// Of the global id `i`, the local id `l` and a loop's counter `k`.
const INDICES: &[(&str, Index)] = &[
    ("4 * i + 1", |i, _, _| 4 * i + 1),
    ("4 * i + 3", |i, _, _| 4 * i + 3),
    ("3 * (i - n) - 2", |i, _, _| 3 * (i - N) - 2),
    ("n - i + k", |i, _, k| N - i + k),
    ("(k + 1) * n + l - 5", |_, l, k| (k + 1) * N + l - 5),
    ("i + l", |i, l, _| i + l),
    ("2 * (i * i % 50) + 1 - n", |i, _, _| 2 * (i * i % 50) + 1 - N),
    ("(short)(i - 40) + (long)k * -7", |i, _, k| i - 40 - 7 * k),
    ("33 * l + k", |_, l, k| 33 * l + k),
];

#[test]
fn signed_indices_reach_the_same_elements_at_each_required_size() {
    let reads: String =
        INDICES.iter().map(|(index, _)| format!("sum = sum * 31 + in[{index}];")).collect();
    for width in [1, 3, 8, 16, 24, 64] {
        let source = format!(
            "kernel __attribute__((reqd_work_group_size({width}, 1, 1))) void k(global uint *out, global uint *in, int n) {{
                int i = get_global_id(0), l = get_local_id(0); uint sum = 0; in += {MIDDLE};
                for (int k = 0; k < n - 10; k++) if (i % 5) {{ {reads} }}
                int k = 4; {reads} out[i] = sum; }}"
        );
        let expected = |i: i32| {
            let counters = (0..3).filter(|_| i % 5 != 0).chain([4]);
            let places =
                counters.flat_map(|k| INDICES.iter().map(move |(_, index)| index(i, i % width, k)));
            places
                .fold(0u32, |sum, place| sum.wrapping_mul(31).wrapping_add((MIDDLE + place) as u32))
        };
        for program in Program::build_all(&Request { targets: host_levels(), ..request(&source) }) {
            let (mut out, mut input) = (vec![0u32; 192], Vec::from_iter(0..2 * MIDDLE));
            program.run(
                "k",
                line(192, width as usize),
                &mut [buffer(&mut out), buffer(&mut input), value(N)],
            );
            assert_eq!(out, Vec::from_iter((0..192).map(expected)), "{width} {}", program.level);
        }
    }
}

#[cfg(target_pointer_width = "64")]
#[test]
fn a_short_id_wraps_in_the_middle_of_a_row() {
    for (ty, boundary) in
        [("int", 1usize << 31), ("uint", 1 << 32), ("int", 1 << 32), ("uint", 1 << 31)]
    {
        // Each item reads `in` at its place in the range, through an index that jumps at the boundary.
        let source = format!(
            "kernel void k(global int *out, global int *in) {{
                {ty} id = get_global_id(0); size_t place = get_global_id(0) - get_global_offset(0);
                long before = ({ty})get_global_offset(0), after = (long)({ty}){boundary}ul - 37;
                out[place] = 0;
                if (place < 37) out[place] = (in - before)[id]; else out[place] = (in - after)[id]; }}"
        );
        for program in Program::build_every_way(&request(&source)) {
            let (mut out, mut input) = (vec![0; 200], Vec::from_iter(1..=200));
            let mut range = line(200, 100);
            range.offset[0] = boundary - 37;
            program.run("k", range, &mut [buffer(&mut out), buffer(&mut input)]);
            assert_eq!(out, input, "{ty} {boundary} {}", program.level);
        }
    }
}

#[test]
fn wide_records_keep_each_field_in_its_place() {
    for (ty, fields) in [("uchar", 16), ("ushort", 8), ("int", 4), ("float", 16), ("double", 8)] {
        let source = format!(
            "kernel void k(global {ty}{fields} *data, global int *out, int stage) {{
                int i = get_global_id(0);
                if (stage == 0) for (int f = 0; f < {fields}; f++) ((global {ty} *)data)[(i * {fields} + f) ^ 5] = ((i * {fields} + f) ^ 5) % 100;
                if (stage == 1) data[i] = data[i] + data[i].s1;
                if (stage == 2) for (int f = 0; f < {fields}; f++) out[(i * {fields} + f) ^ 5] = ((global {ty} *)data)[(i * {fields} + f) ^ 5]; }}"
        );
        for program in Program::build_all(&Request { targets: host_levels(), ..request(&source) }) {
            let (mut data, mut out) = (vec![0u64; 74 * fields + 16], vec![0i32; 74 * fields]);
            let aligned = data.as_ptr().align_offset(128);
            for stage in 0..3 {
                let arguments = &mut [buffer(&mut data[aligned..]), buffer(&mut out), value(stage)];
                program.run("k", line(74, 37), arguments);
            }
            let expected =
                (0..out.len()).map(|at| (at % 100 + (at / fields * fields + 1) % 100) as i32);
            assert_eq!(out, Vec::from_iter(expected), "{ty}{fields} {}", program.level);
        }
    }
}
