//! Sub-groups of every size, in groups of any shape, under any mask.

use crate::results::refusal;
use crate::support::*;
use coprthr_abi::request::{Dialect, Request, UNOPTIMISED_FLAG};

/// One work-item's view of its sub-group.
struct View<'a> {
    /// Of those that are active.
    inputs: &'a [Option<i32>],
    lane: usize,
    size: usize,
    id: usize,
}

impl View<'_> {
    fn active(&self, lanes: impl IntoIterator<Item = usize>) -> impl Iterator<Item = i32> {
        lanes.into_iter().filter_map(|lane| *self.inputs.get(lane)?)
    }

    fn all(&self) -> impl Iterator<Item = i32> {
        self.active(0..self.size)
    }

    fn own(&self) -> i32 {
        self.inputs[self.lane].unwrap()
    }
}

type Case = (&'static str, fn(&View) -> Option<i32>);

/// `None` where the result is undefined.
const CASES: &[Case] = &[
    ("get_sub_group_id() * 100 + lane", |it| Some((it.id * 100 + it.lane) as i32)),
    ("get_sub_group_size()", |it| Some(it.inputs.len() as i32)),
    ("sub_group_non_uniform_reduce_add(x)", |it| Some(it.all().sum())),
    ("sub_group_non_uniform_reduce_add(1)", |it| Some(it.all().count() as i32)),
    ("sub_group_non_uniform_reduce_min((double)x)", |it| it.all().min()),
    ("sub_group_non_uniform_scan_inclusive_max((char)x)", |it| it.active(0..=it.lane).max()),
    ("sub_group_non_uniform_scan_exclusive_add((float)x)", |it| Some(it.active(0..it.lane).sum())),
    ("sub_group_clustered_reduce_add((long)x, 4)", |it| {
        Some(it.active(it.lane & !3..=it.lane | 3).sum())
    }),
    ("sub_group_ballot(x > 0).x", |it| {
        let votes = (0..it.inputs.len()).filter(|&lane| it.inputs[lane] > Some(0));
        Some(votes.fold(0, |bits, lane| bits | 1 << lane))
    }),
    (
        "sub_group_ballot_find_msb((uint4)-1) + sub_group_ballot_bit_count(get_sub_group_gt_mask())",
        |it| Some((2 * (it.size - 1) - it.lane) as i32),
    ),
    ("sub_group_broadcast_first((half)x)", |it| it.all().next()),
    ("sub_group_shuffle(x, x & size - 1)", |it| {
        it.active([it.own() as usize & (it.size - 1)]).next()
    }),
    ("sub_group_shuffle((long)x << 32, x & 3) >> 32", |it| {
        it.active([it.own() as usize & 3]).next()
    }),
    ("sub_group_rotate(x, -3)", |it| it.active([(it.lane + it.size - 3) % it.size]).next()),
    ("intel_sub_group_shuffle_down((int2)x, (int2)(0, -x), 2).y", |it| {
        let sign = if it.lane + 2 < it.size { 1 } else { -1 };
        it.active([(it.lane + 2) % it.size]).next().map(|x| sign * x)
    }),
];

pub fn in_opencl_3(source: &str) -> Request {
    let mut request = request(source);
    request.options.dialect = Dialect::OpenCl(300);
    request
}

/// At each SIMD level, and in each version for this range.
pub fn every_form(request: &Request, ranges: &[Range]) -> Vec<(Program, Vec<Range>)> {
    let whole = Program::build_all(&Request { targets: host_levels(), ..request.clone() });
    let kernel = prepare(request).unwrap().remove(0);
    let versions = |&range: &Range| {
        let programs = Program::versions(&kernel, assumptions(&kernel, range));
        programs.into_iter().map(move |program| (program, vec![range]))
    };
    let whole = whole.into_iter().map(|program| (program, ranges.to_vec()));
    whole.chain(ranges.iter().flat_map(versions)).collect()
}

pub fn two_groups(local: [usize; 3]) -> Range {
    Range { global: [2 * local[0], local[1], local[2]], local, offset: [5, 0, 0] }
}

fn check_cases(size: usize, shapes: &[[usize; 3]]) {
    let stores = CASES.iter().enumerate().map(|(at, (text, _))| format!("out[{at}] = {text};\n"));
    let request = in_opencl_3(&format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        __attribute__((intel_reqd_sub_group_size({size})))
        kernel void k(global int *out, global const int *in, int items) {{
            int me = get_group_id(0) * items + get_local_linear_id(), x = in[me];
            uint lane = get_sub_group_local_id(), size = get_max_sub_group_size();
            out += me * {};
            if (x % 5 != 0) {{ {} }} }}",
        CASES.len(),
        String::from_iter(stores)
    ));
    let ranges = Vec::from_iter(shapes.iter().copied().map(two_groups));
    for (program, ranges) in every_form(&request, &ranges) {
        for range in ranges {
            let items: usize = range.local.iter().product();
            let mut input = Vec::from_iter((0..2 * items as i32).map(|me| me * 37 % 101 - 50));
            let mut out = vec![0; input.len() * CASES.len()];
            let args = &mut [buffer(&mut out), buffer(&mut input), value(items as i32)];
            program.run("k", range, args);
            let inputs = Vec::from_iter(input.iter().map(|&x| Some(x).filter(|x| x % 5 != 0)));
            for me in (0..inputs.len()).filter(|&me| inputs[me].is_some()) {
                let (id, lane) = (me % items / size, me % items % size);
                let inputs = &inputs[me - lane..][..size.min(items - id * size)];
                for (&found, (text, expect)) in out[me * CASES.len()..].iter().zip(CASES) {
                    let expected = expect(&View { inputs, lane, size, id }).unwrap_or(found);
                    assert_eq!(found, expected, "{text} at {me} of {range:?}, {}", program.level);
                }
            }
        }
    }
}

#[test]
fn operations_hold_among_the_active_work_items_of_the_usual_size() {
    check_cases(16, &[[37, 1, 1], [3, 5, 2], [16, 3, 1]]);
}

#[test]
fn operations_hold_in_the_other_sizes() {
    for size in [4, 8, 32] {
        check_cases(size, &[[6, 7, 1]]);
    }
}

#[test]
fn sub_groups_exchange_through_memory_and_across_barriers() {
    let request = in_opencl_3(
        "kernel void k(global int *restrict out) {
            local int totals[8], seen[80];
            int me = get_local_linear_id(), id = get_sub_group_id();
            seen[me] = me;
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            int total = sub_group_reduce_add(seen[me ^ 1]), rounds = 0;
            if (get_sub_group_local_id() == 0) totals[id] = total;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int left = me; sub_group_any(left > 0); left -= 7) rounds++;
            if (me < 20 * id)
                out[get_group_id(0) * 80 + me] = total + 10000 * totals[get_num_sub_groups() - 1 - id] + rounds; }",
    );
    let total = |id: i32| (16 * id..16 * id + 16).sum::<i32>();
    let expected = (0..160).map(|at| (at % 80, at % 80 / 16)).map(|(me, id)| {
        if me < 20 * id { total(id) + 10000 * total(4 - id) + (16 * id + 21) / 7 } else { 0 }
    });
    for (program, ranges) in every_form(&request, &[[80, 1, 1], [10, 4, 2]].map(two_groups)) {
        for range in ranges {
            let mut out = [0; 160];
            program.run("k", range, &mut [buffer(&mut out)]);
            assert_eq!(Vec::from(out), Vec::from_iter(expected.clone()), "{range:?}");
        }
    }
}

/// Runs `body` in every form. It sees its place in the group as `me`, and leaves a number in `x`.
/// `expected` gets that place and the group's size. Gives the widest step of any form.
pub fn check_everywhere(
    attribute: &str,
    body: &str,
    shapes: &[[usize; 3]],
    expected: impl Fn(i32, i32) -> i32,
) -> u32 {
    let request = in_opencl_3(&format!(
        "{attribute} kernel void k(global int *out, int items) {{
            int me = get_local_linear_id(), x = 0; out += get_group_id(0) * items; {body}; out[me] = x; }}"
    ));
    let mut widest = 0;
    let ranges = Vec::from_iter(shapes.iter().copied().map(two_groups));
    for (program, ranges) in every_form(&request, &ranges) {
        let info = &program.kernels[0];
        widest = widest.max(info.vector_width);
        for range in ranges {
            let items = range.local.iter().product::<usize>() as i32;
            let mut out = vec![0; 2 * items as usize];
            program.run("k", range, &mut [buffer(&mut out), value(items)]);
            let expected = Vec::from_iter((0..2 * items).map(|at| expected(at % items, items)));
            assert_eq!(out, expected, "{range:?}, {}: {:?}", program.level, info.remarks);
        }
    }
    widest
}

#[test]
fn sub_groups_that_share_a_loop_run_in_one_step_and_keep_apart() {
    // A boundary, a private array, a branch and a loop for each sub-group, and a shared loop.
    let body = "if (me >= 67) return;
        int own[3] = {me, 2 * me, 3 * me}, id = get_sub_group_id();
        for (int round = 0; round < items; round++)
            x += sub_group_shuffle(own[round % 3], round & 1) + sub_group_non_uniform_any(me == round);
        if (id % 2) x += sub_group_non_uniform_reduce_max(me);
        if (get_sub_group_local_id() == 1) x = -x";
    let expected = |me: i32, items: i32| {
        let (first, end) = (me & !3, ((me | 3) + 1).min(items).min(67));
        let shuffled: i32 = (0..items).map(|round| (first + round % 2) * (round % 3 + 1)).sum();
        let x = shuffled + end - first + me / 4 % 2 * (end - 1);
        if me >= 67 { 0 } else { [x, -x][usize::from(me % 4 == 1)] }
    };
    let attribute = "__attribute__((intel_reqd_sub_group_size(4)))";
    let widest = check_everywhere(attribute, body, &[[74, 1, 1], [8, 9, 1]], expected);
    assert!(widest > 4);
}

#[test]
fn sub_groups_keep_together_in_loops_whose_barrier_is_skipped() {
    let body = "for (int outer = 0; outer < items / 16; outer++) {
            for (int inner = 0; inner < 2 + me % 3; inner++) {
                if (inner == outer) { barrier(CLK_LOCAL_MEM_FENCE); if (me % 2) continue; }
                x += sub_group_non_uniform_reduce_add(1);
            }
            x += 1000 * sub_group_reduce_add(1);
        }";
    let is_counted = |me: i32, outer, inner| inner < 2 + me % 3 && (inner != outer || me % 2 == 0);
    check_everywhere("", body, &[[32, 1, 1]], |me, _| {
        let rounds = (0..8).map(|at| (at / 4, at % 4)).filter(|it| is_counted(me, it.0, it.1));
        let together =
            |(outer, inner)| (me & 16..=me | 15).filter(|&it| is_counted(it, outer, inner)).count();
        32000 + rounds.map(together).sum::<usize>() as i32
    });
}

#[test]
fn collectives_of_a_work_group_are_made_of_its_sub_groups() {
    let body = "x = work_group_scan_exclusive_add((long)me) + work_group_scan_inclusive_max(me % 23 - 9.0)
        + work_group_reduce_add((uint)me) + work_group_reduce_min(7.0f - me) + work_group_any(me == 40)";
    let widest = check_everywhere("", body, &[[37, 1, 1], [16, 3, 1], [1, 1, 1]], |me, items| {
        let totals = (0..items).sum::<i32>() + 8 - items + i32::from(items > 40);
        (0..me).sum::<i32>() + me.min(22) - 9 + totals
    });
    assert!(widest >= 16);
}

#[test]
fn a_block_of_an_image_is_rows_of_bytes() {
    let program = Program::build(
        "__attribute__((intel_reqd_sub_group_size(4)))
        kernel void k(read_only image2d_t from, write_only image2d_t to) {
            intel_sub_group_block_write2(to, (int2)(4, 1), intel_sub_group_block_read2(from, (int2)(-4, 2))); }",
    );
    let (mut from, mut to) = (Vec::from_iter(1..=12u32), [0u32; 12]);
    let (rgba, unorm_int8) = (0x10b5, 0x10d2);
    let images = [&mut from[..], &mut to].map(|pixels| image(pixels, 4, [rgba, unorm_int8]));
    program.run("k", line(4, 4), &mut images.each_ref().map(|it| value(&raw const *it as usize)));
    // Reads repeat the left and lower edges, and the write past the right one is dropped.
    assert_eq!(to, [0, 0, 0, 0, 0, 9, 9, 10, 0, 9, 9, 10]);
}

#[test]
fn blocks_have_a_row_for_each_component_in_opencl_c_1_2_too() {
    let program = Program::build(
        "kernel void k(global uint *out, global const ushort *in) {
            uint start = 32 * get_sub_group_id();
            intel_sub_group_block_write2(out + start, convert_uint2(intel_sub_group_block_read_us2(in + start).yx)); }",
    );
    let (mut out, mut input) = ([0u32; 64], Vec::from_iter(0..64u16));
    program.run("k", line(32, 32), &mut [buffer(&mut out), buffer(&mut input)]);
    assert!(out.into_iter().eq((0..64).map(|at| at ^ 16)), "{out:?}");
}

#[test]
fn scalar_code_has_sub_groups_of_one_and_other_sizes_are_refused() {
    let source =
        "kernel void k(global int *out) { out[get_global_id(0)] = sub_group_reduce_add(1); }";
    let mut unoptimised = in_opencl_3(source);
    unoptimised.options.clang_flags.push(UNOPTIMISED_FLAG.into());
    let programs = [
        (Program::build_all(&in_opencl_3(source)).remove(0), 16),
        (Program::build_all(&unoptimised).remove(0), 1),
        (Program::build_through_c(&in_opencl_3(source)), 1),
    ];
    for (program, size) in programs {
        let mut out = [0u32; 32];
        program.run("k", line(32, 32), &mut [buffer(&mut out)]);
        assert_eq!((out, program.kernels[0].sub_group_size()), ([size; 32], size));
        assert_eq!(program.kernels[0].source_attributes(), "");
    }
    let log =
        refusal(&in_opencl_3(&format!("__attribute__((intel_reqd_sub_group_size(64))) {source}")));
    assert!(log.contains("requires sub-groups of 64; the CPU has 4, 8, 16 and 32"), "{log}");
}
