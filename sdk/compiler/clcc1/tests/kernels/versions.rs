//! Lane maps, kernels that are built one by one, and their versions.

use crate::support::*;
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::request::{Action, FLUSH_DENORMALS_FLAG, Request, UNOPTIMISED_FLAG};
use coprthr_abi::version::SeparateKernel;
use coprthr_runtime_image::DefaultFloatMode;

fn only(source: &str, flags: &[&str]) -> SeparateKernel {
    let mut request = request(source);
    request.options.clang_flags = flags.iter().map(|&flag| flag.into()).collect();
    prepare(&request).unwrap().remove(0)
}

fn remarks(source: &str) -> String {
    let request = Request { targets: vec![avx2()], ..request(source) };
    prepare(&request).unwrap()[0].source.info.remarks.join("; ")
}

fn every_version(kernel: &SeparateKernel, range: Range) -> Vec<Program> {
    let mut all = Program::versions(kernel, assumptions(kernel, range));
    all.push(Program::general(kernel));
    all
}

#[test]
fn lanes_follow_the_dimension_that_is_consecutive() {
    for fast in 0..3 {
        let source = format!(
            "kernel void k(global int *o, global const int *in, int n) {{
                int at = (get_global_id({}) * n + get_global_id({})) * n + get_global_id({fast});
                o[at] = 2 * in[at] + get_local_id({fast}); }}",
            (fast + 1) % 3,
            (fast + 2) % 3
        );
        let kernel = only(&source, &[]);
        assert_eq!(usize::from(kernel.general.as_ref().unwrap().lane_dimension), fast);
        for local in [[12, 1, 3], [1, 12, 2], [2, 2, 12], [2, 3, 2]] {
            let range = Range { global: [12; 3], local, offset: [0; 3] };
            for program in every_version(&kernel, range) {
                let (mut out, mut input) = (vec![0; 1728], Vec::from_iter(0..1728));
                program.run("k", range, &mut [buffer(&mut out), buffer(&mut input), value(12)]);
                let expected = (0..1728).map(|at| 2 * at + at % 12 % local[fast] as i32);
                assert!(
                    out.into_iter().eq(expected),
                    "{local:?}: {:?}",
                    program.kernels[0].remarks
                );
            }
        }
    }
}

#[test]
fn a_dimension_whose_neighbours_would_collide_gets_no_lanes() {
    let said = remarks(
        "kernel void k(global float *o) { local float t[64]; int me = get_local_id(1);
            t[me] = o[me * 512 + get_global_id(0)]; barrier(CLK_LOCAL_MEM_FENCE);
            o[me * 512 + get_global_id(0)] = exp(t[63 - me]); }",
    );
    assert!(said.contains("along dimension 1"), "{said}");
}

#[test]
fn a_narrow_group_fills_its_vectors_across_dimensions() {
    let source = "kernel void k(global uint *o) { local uint t[16];
        uint me = get_local_id(0) + 2 * get_local_id(1) + 4 * get_local_id(2), x = me + get_group_id(1);
        for (int i = 0; i < o[32]; i++) x = x * x + (x >> 3);
        t[me] = x; barrier(CLK_LOCAL_MEM_FENCE); o[16 * get_group_id(1) + me] = t[me ^ 5]; }";
    let (kernel, range) =
        (only(source, &[]), Range { global: [2, 4, 4], local: [2, 2, 4], offset: [0; 3] });
    let programs = every_version(&kernel, range);
    let is_folded =
        |program: &Program| program.kernels[0].remarks[0].contains("across the whole group");
    assert!(programs.iter().any(is_folded) || kernel.source.target.simd.lanes() <= 4);
    let mixed = |at: u32| {
        (0..9).fold(((at % 16) ^ 5) + at / 16, |x, _| x.wrapping_mul(x).wrapping_add(x >> 3))
    };
    for program in programs {
        let mut out = [9; 33];
        program.run("k", range, &mut [buffer(&mut out)]);
        assert!(
            out[..32].iter().copied().eq((0..32).map(mixed)),
            "{:?}",
            program.kernels[0].remarks
        );
    }
}

#[test]
fn two_spellings_of_one_index_get_one_plan() {
    let planned = |declaration: &str| {
        remarks(&format!(
            "__attribute__((reqd_work_group_size(8, 8, 1))) kernel void k(global float *o, int n) {{
                {declaration}; o[row * n + column] += 1; }}"
        ))
    };
    let plain = planned("int column = get_local_id(0), row = get_local_id(1)");
    assert!(plain.contains("1 consecutive load"), "{plain}");
    for qualifier in ["const", "volatile"] {
        let linear = format!(
            "{qualifier} int id = get_local_id(0) + 8 * get_local_id(1); int column = id % 8, row = id / 8"
        );
        assert_eq!(planned(&linear), plain);
    }
}

#[test]
fn only_an_atomic_that_can_keep_a_loop_going_makes_it_scalar() {
    let planned = |body: &str| {
        remarks(&format!(
            "kernel void k(volatile global uint *hits, global uint *o, int n) {{ uint x = get_global_id(0), done[4] = {{0}};
                for (int i = 0; i < n; i++) {{ for (int r = 0; r < n; r++) x = x * x + r; {body} }} o[get_global_id(0)] = x; }}"
        ))
    };
    assert!(planned("if (x == 7 && atomic_inc(hits) == 0) hits[1] = x;").starts_with("width"));
    for waits in [
        "if (atomic_xchg(hits, 1)) i--;",
        "if (hits[0] == x) break;",
        "done[x & 3] = hits[0]; if (done[n & 3]) break;",
    ] {
        assert!(planned(waits).contains("a loop waits"), "{waits}");
    }
}

#[test]
fn a_sum_stays_out_of_memory_only_where_nothing_can_overlap_it() {
    let source = "kernel void k(global int *sum, global const int *terms, int n) {
        for (int i = 0; i < n; i++) sum[get_global_id(0)] += terms[i]; }";
    let kernel = only(source, &[]);
    let mut memory = [1, 2, 3];
    let start = memory.as_mut_ptr() as usize;
    Program::general(&kernel).run("k", line(1, 1), &mut [value(start + 4), value(start), value(3)]);
    assert_eq!(memory, [1, 9, 3]);
    for program in every_version(&kernel, line(20, 20)) {
        let mut sums = [5; 20];
        program.run("k", line(20, 20), &mut [buffer(&mut sums), buffer(&mut [1, 2, 3]), value(3)]);
        assert_eq!(sums, [11; 20]);
    }
}

#[test]
fn all_versions_give_the_same_bits_under_relaxed_maths() {
    let source = "kernel void k(global float *o) { float x = o[get_global_id(0)], s = 0;
        for (int i = 0; i < get_local_size(0); i++) s += x / (i + 3) + 0.1f * i * (x - 0.3f) + rsqrt(x + i) + native_sin(s);
        o[get_global_id(0)] = s + 1.1f * get_local_size(0); }";
    let (kernel, range) = (only(source, &["-cl-fast-relaxed-math"]), line(60, 12));
    let bits = |program: Program| {
        let mut out = Vec::from_iter((1..=60).map(|at| at as f32 * 0.37));
        program.run("k", range, &mut [buffer(&mut out)]);
        Vec::from_iter(out.into_iter().map(f32::to_bits))
    };
    let all = Vec::from_iter(every_version(&kernel, range).into_iter().map(bits));
    assert!(all.len() > 1 && all.iter().all(|one| *one == all[0]));
}

#[test]
fn a_long_program_is_checked_at_once_and_generated_on_demand() {
    let kernel = |at| {
        format!(
            "kernel void k{at}(global float *o) {{ o[0] = table[{at} % 2] + (int)(pow(o[1], o[2]) * tan(o[3])); }}\n"
        )
    };
    let source =
        format!("constant float table[] = {{3, 4}};\n{}", String::from_iter((0..12).map(kernel)));
    let kernels = prepare(&request(&source)).unwrap();
    assert!(
        kernels
            .iter()
            .enumerate()
            .all(|(at, it)| it.general.is_none() && it.source.info.name == format!("k{at}"))
    );
    let action = Action::Generate(vec![kernels[7].source.clone(), kernels[2].source.clone()]);
    let Some(ProgramBinary::Versions(versions)) = send(&Request { action, ..request("") }).binary
    else {
        panic!()
    };
    for (version, (name, expected)) in versions.iter().zip([("k7", 4.0), ("k2", 3.0)]) {
        let mut out = [0f32, 1.0, 1.0, 0.0];
        Program::load(&version.image).run(name, line(1, 1), &mut [buffer(&mut out)]);
        assert_eq!(out[0], expected);
    }
    let faulty = request(&(source + "void absent(void);\nkernel void last(void) { absent(); }"));
    let log =
        send(&Request { action: Action::Prepare(faulty.action.clone().into()), ..faulty }).log;
    assert!(
        log.contains("'absent' is used but not defined") && log.contains("test.cl:15"),
        "{log}"
    );
}

#[test]
fn kernels_that_share_a_variable_are_built_together() {
    let mut request = request(
        "global int n; kernel void a(void) { n++; } kernel void b(global int *o) { *o = n; }",
    );
    request.options.dialect = coprthr_abi::request::Dialect::OpenCl(300);
    assert!(prepare(&request).is_none());
}

#[test]
fn denormals_are_flushed_if_asked_and_unoptimised_code_is_right() {
    let source = "kernel void k(global float *o) { o[get_global_id(0)] *= 0.5f; }";
    let kept = if cfg!(target_arch = "arm") { 0.0 } else { f32::MIN_POSITIVE / 2.0 };
    for (flag, expected) in [("-w", kept), (FLUSH_DENORMALS_FLAG, 0.0), (UNOPTIMISED_FLAG, kept)] {
        let (program, mut out) = (Program::general(&only(source, &[flag])), [f32::MIN_POSITIVE; 9]);
        let mode = DefaultFloatMode::enter();
        program.run("k", line(9, 9), &mut [buffer(&mut out)]);
        drop(mode);
        assert_eq!(out, [expected; 9], "{flag}");
        assert_eq!(program.kernels[0].vector_width == 1, flag == UNOPTIMISED_FLAG);
    }
}

#[test]
fn a_walk_along_each_work_items_row_has_a_version_that_loads_records() {
    for walk in [
        "for (int i = 0; i < n; i++) sum = 3 * sum + a[row * n + i];",
        "for (global const uint *p = a + row * n, *end = p + n; p != end;) sum = 3 * sum + *p++;",
    ] {
        let source = format!(
            "kernel void k(global uint *o, global const uint *a, int n) {{
                int row = get_global_id(0); uint sum = 0; {walk} o[row] = sum; }}"
        );
        let (kernel, range) = (only(&source, &[]), line(37, 37));
        let programs = every_version(&kernel, range);
        let said = Vec::from_iter(programs.iter().map(|it| it.kernels[0].remarks.join("; ")));
        assert!(said.iter().any(|remark| remark.contains("2 gathers")), "{said:?}");
        for (program, n) in programs.iter().flat_map(|it| [0, 1, 3, 4, 11].map(|n| (it, n))) {
            let (mut out, mut input) = ([1u32; 37], Vec::from_iter(0..37 * n));
            program.run("k", range, &mut [buffer(&mut out), buffer(&mut input), value(n)]);
            let sum = |row: u32| (0..n).fold(0, |sum, i| 3 * sum + row * n + i);
            assert!(out.into_iter().eq((0..37).map(sum)), "{n}: {:?}", program.kernels[0].remarks);
        }
    }
}
