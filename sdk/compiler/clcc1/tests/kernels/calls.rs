//! Functions that are called and not inlined, and code that grows no faster than its source.

use crate::support::*;
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::request::{Action, Request};
use coprthr_abi::version::SeparateKernel;
use coprthr_support::llvm::CLANG_VARIABLE;

fn code_bytes(source: &str) -> usize {
    prepare(&request(source)).unwrap()[0].general.as_ref().unwrap().image.code.len()
}

#[test]
fn a_tree_of_calls_is_not_inlined_whole_and_its_leaves_know_their_ids() {
    let level = |n| format!("uint f{n}(uint x) {{ return f{0}(f{0}(x) ^ {n}); }}\n", n - 1);
    let source = format!(
        "uint f0(uint x) {{ return x * 3 + get_global_id(0); }} {}
        kernel void k(global uint *o) {{ if (o[get_global_id(0)] % 3) o[get_global_id(0)] = f18(7); }}",
        String::from_iter((1..=18).map(level))
    );
    fn f(level: u32, x: u32, id: u32) -> u32 {
        if level == 0 {
            x.wrapping_mul(3).wrapping_add(id)
        } else {
            f(level - 1, f(level - 1, x, id) ^ level, id)
        }
    }
    let kernel = prepare(&request(&source)).unwrap().remove(0);
    assert!(kernel.source.info.vector_width > 1);
    assert!(kernel.general.as_ref().unwrap().image.code.len() < 200 << 10);
    let mut out = Vec::from_iter(0..11u32);
    Program::general(&kernel).run("k", line(11, 11), &mut [buffer(&mut out)]);
    assert_eq!(out, Vec::from_iter((0..11).map(|id| if id % 3 == 0 { id } else { f(18, 7, id) })));
}

#[test]
fn called_functions_have_loops_arrays_pointers_and_vector_results() {
    let source = "typedef struct { int sum; char odd; } tally;
        int4 digits(int x, bool flips) { int d[4];
            for (int i = 0; i < 4; i++) d[(x + i) & 3] = i;
            int4 all = (int4)(d[x & 3], d[(x + 1) & 3], d[(x + 2) & 3], d[(x + 3) & 3]);
            return flips ? all.wzyx : all; }
        bool add(tally *t, global const int *from, int count) {
            for (int i = 0; i < count; i++) { if (from[i] < 0) return false; t->sum += from[i]; t->odd ^= 1; }
            return true; }
        void put(global int *to, int value) { if (value) *to = value; }
        kernel void k(global int *o, global const int *in) {
            int id = get_global_id(0); tally t = {0, 0};
            if (id % 4 && add(&t, in + id, id % 5)) put(o + id, t.sum + 100 * t.odd + 1000 * digits(id, id & 1).x); }";
    let mut input = Vec::from_iter((0..48).map(|at| if at == 20 { -1 } else { at }));
    let expected = Vec::from_iter((0..37).map(|id| {
        let terms = &input[id..id + id % 5];
        let value =
            terms.iter().sum::<i32>() + 100 * (terms.len() as i32 % 2) + 3000 * (id as i32 % 2);
        if id % 4 == 0 || terms.contains(&-1) { 0 } else { value }
    }));
    for width in [1, 4, 32] {
        let mut request = Request { targets: host_levels(), ..request(source) };
        (request.tuning.avoids_inlining, request.tuning.vector_width) = (true, Some(width));
        for program in Program::build_all(&request) {
            let mut out = [0; 37];
            program.run("k", line(37, 37), &mut [buffer(&mut out), buffer(&mut input)]);
            assert_eq!(out[..], expected, "width {width} on {}", program.level);
        }
    }
}

/// The slow tier chooses the newest LLVM, which then links the object of the usual one.
#[test]
fn a_linked_kernel_that_another_calls_has_versions() {
    let mut request = request(
        "kernel void bump(global int *o) { o[get_global_id(0)] += 3; }
        kernel void k(global int *o) { bump(o); bump(o); }",
    );
    let Action::Build(source) = request.action else { unreachable!() };
    request.action = Action::Compile { source, headers: vec![] };
    let mut usual = clcc1();
    usual.env_remove(CLANG_VARIABLE);
    let Some(ProgramBinary::Object(object)) = send_to(usual, &request).binary else { panic!() };
    (request.action, request.tuning.avoids_inlining) = (Action::Link(vec![object]), true);
    let run = |kernel: &SeparateKernel| {
        let mut out = [0; 16];
        let version = Program::versions(kernel, assumptions(kernel, line(16, 16))).remove(0);
        version.run(&kernel.source.info.name, line(16, 16), &mut [buffer(&mut out)]);
        out
    };
    assert_eq!(Vec::from_iter(prepare(&request).unwrap().iter().map(run)), [[3; 16], [6; 16]]);
}

#[test]
fn image_reads_share_their_code() {
    let reading = |count| {
        let read = |at| format!("s += read_imagef(a, CLK_ADDRESS_CLAMP, (int2)(x + {at}, 0));");
        let reads = String::from_iter((0..count).map(read));
        code_bytes(&format!(
            "kernel void k(global float4 *o, read_only image2d_t a) {{ int x = get_global_id(0); float4 s = 0; {reads} o[x] = s; }}"
        ))
    };
    assert!(reading(40) < 10 * reading(1), "{:?}", [1, 40].map(reading));
}

#[test]
fn barriers_that_may_be_skipped_add_code_in_proportion() {
    let source = |count| {
        let exchange = |at| {
            format!("if (n > {}) {{ t[i] = v; barrier(0); v = t[i ^ 1] + 1; barrier(0); }}", at % 4)
        };
        let exchanges = String::from_iter((0..count).map(exchange));
        format!(
            "kernel void k(global int *o, int n) {{ local int t[16]; int i = get_local_id(0), v = i; {exchanges} o[i] = v; }}"
        )
    };
    assert!(code_bytes(&source(48)) < 5 * code_bytes(&source(12)));
    let mut out = [0; 16];
    Program::build(&source(24)).run("k", line(16, 16), &mut [buffer(&mut out), value(2)]);
    assert!(out.into_iter().eq(12..28), "{out:?}");
}
