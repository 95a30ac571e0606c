//! Features of OpenCL C that the random kernels do not use.

use crate::results::{each, results};
use crate::support::{Arg, Program, buffer, host_levels, image, line, request, send, value};
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::kernel::ArgKind;
use coprthr_abi::request::{Action, Request, Source};
use coprthr_abi::target::{Arch, System, Target};

#[test]
fn printf_runs_once_for_each_active_item_in_order() {
    let source = r#"kernel void k(global int *in) { int x = in[get_global_id(0)]; if (x & 1) printf("%d %v2hlg;", x, (float2)(x, 0.5f)); }"#;
    for program in Program::build_every_way(&request(source)) {
        let printed = program.run("k", line(4, 4), &mut [buffer(&mut [1, 2, -3, 4])]);
        assert_eq!(printed, "1 1,0.5;-3 -3,0.5;");
    }
}

#[test]
fn division_never_traps_and_spares_other_lanes() {
    let body = "long wide = (LONG_MIN + i / 200) / (i % 3 - 1); int narrow = (INT_MIN + i / 200) % (i % 3 - 1);
        out[i] = wide + narrow; barrier(CLK_GLOBAL_MEM_FENCE); int q = -1000 / (i % 7); if (i % 7) out[i] = q; else out[i] = 5;";
    assert_eq!(results("", body), each(|i| if i % 7 == 0 { 5 } else { -1000 / (i % 7) }));
}

#[test]
fn items_may_return_before_a_barrier() {
    let body = "local int board[37]; if (l >= 20) return; board[l] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = board[19 - l] + 1;";
    assert_eq!(results("", body), each(|i| if i % 37 < 20 { i - 2 * (i % 37) + 20 } else { 0 }));
}

#[test]
fn steps_that_a_guard_leaves_idle_are_skipped_safely() {
    let body = "local int sums[64]; sums[l] = i; if (l < 27) sums[l + 37] = 0;
        for (int s = 32 + get_group_id(1); s > 0; s /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < s) sums[l] += sums[l + s]; }
        barrier(CLK_LOCAL_MEM_FENCE); if (l == 0) out[i] = sums[0];
        barrier(CLK_GLOBAL_MEM_FENCE); if (l > 3) return; out[i + 1] += l;";
    let expected = each(|i| match i % 37 {
        0 => (i..i + 37).sum(),
        l @ 1..=4 => l - 1,
        _ => 0,
    });
    assert_eq!(results("", body), expected);
}

#[test]
fn a_guard_that_only_looks_divergent_may_hold_a_barrier() {
    let body = "local int board[37]; int x = i;
        for (int round = 0; round < 2 + l % 3; round++)
            if (round < 2) { board[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x = board[(l + 1) % 37]; barrier(CLK_LOCAL_MEM_FENCE); }
        out[i] = x;";
    assert_eq!(results("", body), each(|i| i - i % 37 + (i + 2) % 37));
}

#[test]
fn a_folded_atomic_gives_each_item_its_own_old_value() {
    assert_eq!(
        results("global int next = 3;", "if (i % 2) out[i] = atomic_add(&next, 2);"),
        each(|i| if i % 2 == 1 { i + 2 } else { 0 })
    );
}

#[test]
fn a_spin_lock_keeps_the_kernel_scalar() {
    let source = "kernel void k(global int *p) { while (atomic_cmpxchg(p, 0, 1)); p[1]++; atomic_xchg(p, 0); }";
    let (program, mut words) = (Program::build(source), [0; 2]);
    program.run("k", line(40, 20), &mut [buffer(&mut words)]);
    assert_eq!(words, [0, 40]);
    assert!(program.info("k").remarks[0].starts_with("scalar, because a loop waits"));
}

#[test]
fn collectives_scan_in_order_of_local_id() {
    let body = "out[i] = work_group_scan_inclusive_add(l) + 1000 * work_group_reduce_min(-(float)l) + work_group_broadcast(i, 2);";
    assert_eq!(results("", body), each(|i| (i % 37) * (i % 37 + 1) / 2 - 36_000 + i - i % 37 + 2));
}

#[test]
fn generic_pointers_know_their_space() {
    let body = "local int shared; int own; int *p = i % 3 == 0 ? (int *)out : i % 3 == 1 ? (int *)&shared : (int *)&own;
        out[i] = (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0);";
    assert_eq!(results("", body), each(|i| 1 << (i % 3)));
}

#[test]
fn constant_tables_may_hold_addresses() {
    let tables = "constant int odd[] = {1, 3}, even[] = {2, 4}; constant int *constant both[] = {even, odd + 1};";
    assert_eq!(results(tables, "out[i] = *both[i & 1];"), each(|i| 2 + i % 2));
}

#[test]
fn a_private_array_larger_than_a_stack_works() {
    let body = "int big[300000]; for (int j = 0; j < 300000; j += 1000) big[j] = i + j; out[i] = big[i * 1000];";
    assert_eq!(results("", body), each(|i| i * 1001));
}

#[test]
fn saturating_and_rounding_conversions() {
    let body = "float x = (i - 55) * 6.5f; out[i] = convert_char_sat_rte(x) + 1000 * convert_uchar4_sat((int4)(i * 5 - 99)).w;";
    assert_eq!(
        results("", body),
        each(|i| i32::from(((i - 55) as f32 * 6.5).round_ties_even() as i8)
            + 1000 * (i * 5 - 99).clamp(0, 255))
    );
    assert_eq!(
        results("", "out[i] = (long)convert_float_rtp((1l << 25) + i) - (1l << 25);"),
        each(|i| (i + 3) / 4 * 4)
    );
}

#[test]
fn structs_pass_by_value_and_each_item_changes_its_own_copy() {
    let source = "typedef struct { char tag; int values[3]; } S;
        kernel void k(char c, S s, global int *out) { int i = get_global_id(0); s.values[i % 3] += c; out[i] = s.values[0] + s.tag; }";
    let mut out = [0; 20];
    Program::build(source).run(
        "k",
        line(20, 20),
        &mut [value(5i8), value([1, 10, 20, 30]), buffer(&mut out)],
    );
    assert_eq!(out.to_vec(), (0..20).map(|i| if i % 3 == 0 { 16 } else { 11 }).collect::<Vec<_>>());
}

#[test]
fn images_filter_and_have_a_border() {
    let source = "kernel void k(read_only image2d_t image, global float *out) {
        const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
        out[get_global_id(0)] = 255 * read_imagef(image, sampler, (float2)(get_global_id(0) * 0.5f, 0.5f)).y; }";
    let mut pixels = [[0u8, 100, 0, 0], [0, 200, 0, 0]];
    let (rgba, unorm_int8) = (0x10b5, 0x10d2);
    let image = image(&mut pixels, 2, [rgba, unorm_int8]);
    let mut out = [0f32; 6];
    Program::build(source).run(
        "k",
        line(6, 6),
        &mut [value(&raw const image as usize), buffer(&mut out)],
    );
    assert_eq!(out.map(f32::round), [50.0, 100.0, 150.0, 200.0, 100.0, 0.0]);
}

#[test]
fn plain_c_has_system_headers_recursion_vectors_and_local_memory() {
    let source = "#include <stdcl.h>\n#include <math.h>\n#include <stdlib.h>\n#include <pthread.h>
        static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        __kernel void k(void *out, __local int *board) {
            __local int first;
            int i = get_global_id(0);
            float4 v = (float4)(i, 1, 2, 3) + vector_float4(0, 0, 0, 1);
            board[i] = fibonacci(i) + atoi(\"100\");
            if (i == 0) first = sqrt(16.0) + fmax(v.w, 0.0f);
            barrier(CLK_LOCAL_MEM_FENCE);
            ((int *)out)[i] = board[5 - i] + first + v.x;
        }";
    for program in Program::build_every_way(&request(source)) {
        let mut out = [0; 6];
        assert_eq!(
            program.info("k").args.iter().map(|arg| arg.kind).collect::<Vec<_>>(),
            [ArgKind::Global, ArgKind::Local]
        );
        program.run("k", line(6, 6), &mut [buffer(&mut out), Arg::Local(24)]);
        assert_eq!(out, [113, 112, 112, 112, 113, 113]);
    }
}

#[test]
fn idioms_of_c_select_the_plain_dialect() {
    let sources = [
        "__kernel void k(__global float *p, size_t n) { *p = n; }",
        "__kernel void k(__global float *p, long n) { *p = sqrtf(n * n); }",
        "__kernel void k(__global float *p, long n) { register int i = n; *p = i; }",
        "void k(float *p, long n) { __local float copy[1]; copy[0] = n; *p = copy[0]; }",
    ];
    for source in sources {
        let (mut request, mut result) = (request(source), [0f32]);
        assert!(send(&request).binary.is_none(), "{source} is not OpenCL C");
        request.options.clang_flags.push("-D__STDCL__".into());
        Program::build_all(&request)[0].run(
            "k",
            line(1, 1),
            &mut [buffer(&mut result), value(7u64)],
        );
        assert_eq!(result, [7.0], "{source}");
    }
}

#[test]
fn faulty_opencl_gets_its_own_diagnostics() {
    let log = |source: &str| {
        Some(send(&request(source)))
            .filter(|response| response.binary.is_none())
            .expect("it must fail")
            .log
    };
    assert!(
        log("\u{feff}\r\nkernel void k(int *p) {}")
            .contains("test.cl:2:20: error: pointer arguments to kernel functions")
    );
    assert!(
        log("#define __STDCL__ // stdcl.h\nkernel void k(constant int *p) { *p = 1; }")
            .contains("test.cl:2:37: error: read-only variable")
    );
    assert!(
        log("int f(int); kernel void k(global int *p) { *p = f(1); }")
            .contains("in kernel 'k': 'f' is used but not defined")
    );
}

#[test]
fn objects_link_directly_and_through_a_library() {
    let source = |name: &str, text: &str| Source { name: name.into(), text: text.into() };
    let act = |action| match send(&Request { action, ..request("") }).binary {
        Some(ProgramBinary::Object(part) | ProgramBinary::Library(part)) => part,
        other => panic!("{other:?}"),
    };
    let compile = |text| {
        act(Action::Compile {
            source: source("a.cl", text),
            headers: vec![source("in/twice.h", "int twice(int);")],
        })
    };
    let library = act(Action::Archive(vec![compile("int twice(int x) { return 2 * abs(x); }")]));
    let user = compile("#include \"in/twice.h\"\nkernel void k(global int *p) { *p = twice(*p); }");
    let mut number = [-21];
    Program::build_all(&Request { action: Action::Link(vec![user, library]), ..request("") })[0]
        .run("k", line(1, 1), &mut [buffer(&mut number)]);
    assert_eq!(number, [42]);
}

#[test]
fn every_architecture_gets_a_vectorised_image_that_imports_only_from_the_runtime() {
    let source = r#"constant float table[] = {1, 2, 3};
        kernel void k(global float *p, long n) { size_t i = get_global_id(0); p[i] = sin(p[i]) * table[i / n]; if (!i) printf("%f", p[0]); }"#;
    for arch in [Arch::X86_64, Arch::I686, Arch::Aarch64, Arch::Armv7] {
        let targets = Target { arch, system: System::Linux, simd: arch.simd_levels()[0] }
            .all_levels()
            .collect();
        let response = send(&Request { targets, ..request(source) });
        let Some(ProgramBinary::Executable(images)) = response.binary else {
            panic!("{arch:?}: {}", response.log)
        };
        for image in images {
            assert!(
                image.kernels[0].info.vector_width >= image.target.simd.lanes(),
                "{:?}",
                image.target
            );
            assert!(
                image
                    .imports
                    .iter()
                    .all(|import| import.provider == coprthr_abi::binary::Provider::Runtime)
            );
        }
    }
}

/// A stray read past the buffer would end the test with a fault.
#[cfg(unix)]
#[test]
fn inactive_lanes_touch_no_memory() {
    let source = "kernel void k(global int *p, uint n) {
        uint i = get_global_id(0);
        if (i > 0 && i <= n / 4) p[4 * i - 1] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (i > 0 && i <= n) p[i - 1] += ((global uchar *)p)[4 * i - 1] + 1;
        if (i > 2 * n) p[0] = p[1 << 20]; }";
    const PAGE: usize = 1 << 16;
    // SAFETY: a new private mapping, of which only the middle third is made accessible and used.
    let words = unsafe {
        let middle = libc::mmap(
            std::ptr::null_mut(),
            3 * PAGE,
            libc::PROT_NONE,
            libc::MAP_PRIVATE | libc::MAP_ANON,
            -1,
            0,
        )
        .byte_add(PAGE);
        assert_eq!(libc::mprotect(middle, PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
        std::slice::from_raw_parts_mut(middle.cast::<i32>(), PAGE / 4)
    };
    for program in Program::build_all(&Request { targets: host_levels(), ..request(source) }) {
        words.fill(0);
        program.run("k", line(PAGE / 4 + 64, 64), &mut [buffer(words), value(PAGE as u32 / 4)]);
        assert!(words.chunks(4).all(|four| four == [1, 1, 1, 2]));
    }
}

#[test]
fn normalize_keeps_small_components_beside_huge_ones() {
    let body =
        "float size = ldexp(1.0f, i + 10); float2 unit = normalize((float2)(size, 0x1.8p-4f));
        out[i] = rint(16 * unit.x) + rint(1024 * (unit.y * size));";
    assert_eq!(results("", body), each(|_| 16 + 96));
}

#[test]
fn a_long_chain_of_floats_gets_the_widest_step() {
    let source = "kernel void k(global float *out, int n) {
        float x = get_global_id(0); for (int j = 0; j < n; j++) x = x * 0.5f + 1; out[get_global_id(0)] = x; }";
    for program in Program::build_all(&Request { targets: host_levels(), ..request(source) }) {
        assert!(program.kernels[0].vector_width >= 32, "{}", program.level);
        let mut out = vec![0f32; 3 * 229];
        program.run("k", line(out.len(), 229), &mut [buffer(&mut out), value(3)]);
        assert!(out.iter().zip(0u16..).all(|(&x, id)| x == f32::from(id) / 8.0 + 1.75));
    }
}
