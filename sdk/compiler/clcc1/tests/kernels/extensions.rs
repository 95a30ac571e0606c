//! What clang accepts beyond OpenCL C, and programs use.

use crate::results::{each, kernel, native_results, refusal, results};
use crate::support::{Program, buffer, line, request, send, value};
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::request::{Action, Dialect, Request, Source};

const FLOAT_ATOMIC: &str =
    "void OVERLOAD atomic_add(volatile global float *p, float v) { *p = v; }";

#[test]
fn a_programs_overloads_stand_beside_the_built_ins() {
    let overloads = [
        (FLOAT_ATOMIC, "atomic_add(out + i, i + 1);"),
        (
            "typedef struct { int x; } S; static S OVERLOAD max(S a, S b) { return a.x > b.x ? a : b; }",
            "out[i] = max(max((S){i}, (S){0}).x + 1, 0);",
        ),
        (
            "#define NAMED(n) v##n\nstatic inline void OVERLOAD NAMED(store2)(bool b) {}",
            "int two[2]; vstore2((int2)(i, 1), 0, two); out[i] = two[0] + two[1];",
        ),
        // One with a built-in's parameters replaces it, but not in the other built-ins.
        (
            "static int OVERLOAD min(int a, int b) { return a + b; }",
            "out[i] = min(i, 1) + min(0l, 5l) + clamp(0, 0, 9) + min((int2)(0), (int2)(3)).x;",
        ),
    ];
    for (declarations, body) in overloads {
        for version in [120, 300] {
            let mut request = kernel(Dialect::OpenCl(version), declarations, body);
            request.options.clang_flags.push("-DOVERLOAD=__attribute__((overloadable))".into());
            request.options.clang_flags.push("-Werror".into());
            assert_eq!(native_results(&request), each(|i| i + 1), "{declarations}");
        }
    }
}

#[test]
fn also_when_they_come_from_a_header_and_a_pragma() {
    let folder = tempfile::tempdir().unwrap();
    let header = format!(
        "#pragma clang attribute push(__attribute__((overloadable)), apply_to = function)
         #define OVERLOAD\nvoid other(void) {{}}\n{FLOAT_ATOMIC}\n#pragma clang attribute pop\n"
    );
    std::fs::write(folder.path().join("own.h"), header).unwrap();
    let mut request = kernel(Dialect::Detect, "#include <own.h>", "atomic_add(out + i, i);");
    request.options.clang_flags.push(format!("-I{}", folder.path().display()));
    assert_eq!(native_results(&request), each(|i| i));
}

#[test]
fn inline_functions_and_kernels_are_defined() {
    for words in ["inline", "inline NEVER", "static inline NEVER", "extern inline NEVER"] {
        let twice = format!(
            "#define NEVER __attribute__((noinline))\n{words} int twice(int x) {{ return 2 * x; }}"
        );
        assert_eq!(
            native_results(&kernel(Dialect::Detect, &twice, "out[i] = twice(i);")),
            each(|i| 2 * i)
        );
    }
    for dialect in [Dialect::Detect, Dialect::PlainC, Dialect::Threads] {
        let request = kernel(dialect, "inline void unused(global int *p) {} inline", "out[i] = i;");
        assert_eq!(Program::build_all(&request)[0].kernels.len(), 1);
        assert_eq!(native_results(&request), each(|i| i));
    }
}

fn compile(text: &str) -> coprthr_abi::binary::Unlinked {
    let source = Source { name: "part.cl".into(), text: text.into() };
    match send(&Request { action: Action::Compile { source, headers: vec![] }, ..request("") }) {
        coprthr_abi::request::Response { binary: Some(ProgramBinary::Object(part)), .. } => part,
        failed => panic!("{}", failed.log),
    }
}

#[test]
fn parts_may_share_inline_functions() {
    let shared = "inline int one(void) { return 1; } inline __attribute__((noinline)) int two(void) { return 2; }";
    let parts = vec![
        compile(&format!("{shared} int three(void) {{ return one() + two(); }}")),
        compile("extern inline int four(void) { return 4; }"),
        compile(&format!(
            "{shared} int three(void), four(void);
             kernel void k(global int *out) {{ out[get_global_id(0)] = one() + two() + three() + four(); }}"
        )),
    ];
    assert_eq!(
        native_results(&Request { action: Action::Link(parts), ..request("") }),
        each(|_| 10)
    );
}

#[test]
fn integers_of_128_bits_convert_to_and_from_floats() {
    let source = "kernel void k(global ulong *in, global double *wide, global float *narrow, global ulong *back) {
        int i = get_global_id(0); unsigned long long x = (unsigned long long)in[2 * i + 1] << 64 | in[2 * i];
        wide[2 * i] = x; wide[2 * i + 1] = (long long)x; narrow[2 * i] = x; narrow[2 * i + 1] = (long long)x;
        unsigned long long halved = (unsigned long long)(wide[2 * i] / 2) ^ (long long)(narrow[2 * i + 1] / 2);
        back[2 * i] = halved; back[2 * i + 1] = halved >> 64; }";
    let mut rng = fastrand::Rng::with_seed(1);
    let ties = (25..128).flat_map(|top| [24, 53].map(|digits| 1u128 << top | (1 << top) >> digits));
    let mut numbers = Vec::from_iter(ties.flat_map(|tie| [tie, tie + 1, tie.wrapping_neg()]));
    numbers.extend((0..128).map(|shift| rng.u128(..) >> shift).chain([0, 1 << 127]));
    let count = numbers.len();
    for program in Program::build_every_way(&request(source)) {
        let (mut wide, mut narrow, mut back) =
            (vec![[0f64; 2]; count], vec![[0f32; 2]; count], vec![0u128; count]);
        let args =
            &mut [buffer(&mut numbers), buffer(&mut wide), buffer(&mut narrow), buffer(&mut back)];
        program.run("k", line(count, count), args);
        for (at, &x) in numbers.iter().enumerate() {
            assert_eq!(wide[at], [x as f64, x as i128 as f64], "{x:#x}");
            assert_eq!(narrow[at], [x as f32, x as i128 as f32], "{x:#x}");
            let expected = (x as f64 / 2.0) as u128 ^ (x as i128 as f32 / 2.0) as i128 as u128;
            assert_eq!(back[at], expected, "{x:#x}");
        }
    }
}

#[test]
fn a_constant_vector_and_a_swizzle_of_a_result_can_be_joined() {
    let body = "int4 v = (int4)(i, 1, 2, 3), w = (int4)((int2)(5), (v + 1).yx), x = JOIN(v * 2);
        out[i] = w.x + w.z + w.w + 1000 * (x.z + x.w);";
    let join = "#define JOIN(v) (int4)((int2)(5), (v).x, (v).zw.y)";
    assert_eq!(results(join, body), each(|i| 8 + i + 1000 * (2 * i + 6)));
}

#[test]
fn questions_to_the_compiler_are_answered() {
    let body = "char bytes[12]; ulong start = __builtin_readcyclecounter(); int n = 4;
        out[i] = __builtin_constant_p(i) + 2 * __builtin_constant_p(n) + 4 * (__builtin_readcyclecounter() >= start)
            + 8 * __builtin_flt_rounds() + 16 * __builtin_object_size(bytes + n, 0);";
    assert_eq!(results("", body), each(|_| 14 + 16 * 8));
}

#[test]
fn an_empty_asm_statement_keeps_its_operands() {
    let body = r##"int x = i, y, z = 3; float4 v = (float4)(1, 2, i, 4); long w = 5;
        __asm__ volatile("" : "+r"(x)); __asm__("" : "=r"(y), "+r"(v) : "0"(x + 1), "r"(l));
        __asm__ volatile("# a note" : "+m"(z), "+rm"(w) :: "memory"); __asm__ volatile("");
        out[i] = x + y + z + v.z + w;"##;
    assert_eq!(results("", body), each(|i| 3 * i + 9));
}

#[test]
fn complex_numbers_multiply_and_divide() {
    for ty in ["float", "double"] {
        let body = format!(
            "{ty} _Complex z = __builtin_complex(({ty})i, ({ty})2), w = __builtin_complex(({ty})3, ({ty})-l), p = z * w;
             {ty} _Complex endless = z * __builtin_complex(({ty})INFINITY, ({ty})NAN), back = p / w;
             bool are_limits_right = (isinf(__real__ endless) || isinf(__imag__ endless))
                 && __real__(z / endless) == 0 && isinf(__imag__(z / (w - w)));
             out[i] = are_limits_right * (__real__ p + 1000 * __imag__ p + rint(__real__ back * __imag__ back));"
        );
        assert_eq!(results("", &body), each(|i| 5 * i + 2 * (i % 37) + 1000 * (6 - i * (i % 37))));
    }
}

#[test]
fn clangs_maths_built_ins_agree_with_opencls() {
    let of_one = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor \
        lgamma log log2 log10 log1p logb rint round sin sinh sqrt tan tanh tgamma trunc ilogb";
    let of_two = "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder";
    let mut pairs =
        Vec::from_iter(of_one.split(' ').map(|name| (format!("{name}F(x)"), format!("{name}(x)"))));
    pairs.extend(of_two.split(' ').map(|name| (format!("{name}F(x, y)"), format!("{name}(x, y)"))));
    let others = [
        ("fmaF(x, y, x)", "fma(x, y, x)"),
        ("nearbyintF(x)", "rint(x)"),
        ("lroundF(x)", "round(x)"),
        ("llrintF(x)", "rint(x)"),
        ("ldexpF(x, l)", "ldexp(x, l)"),
        ("scalbnF(x, l)", "ldexp(x, l)"),
        ("powiF(x, l % 5)", "pown(x, l % 5)"),
        ("frexpF(x, &n) * 64 + n", "frexp(x, &n) * 64 + n"),
        ("modfF(x, &whole)", "modf(x, &whole)"),
        ("modfF(x, &whole) * 64 + whole", "modf(x, &whole) * 64 + whole"),
        ("cabsF(__builtin_complex(x, y))", "hypot(x, y)"),
        ("elementwise_canonicalize(x)", "x"),
        ("reduce_max((float2)(x, y))", "fmax(x, y)"),
    ];
    pairs.extend(others.map(|(own, usual)| (own.into(), usual.into())));
    for (ty, suffix) in [("float", "f"), ("double", "")] {
        let mut body = format!("{ty} x = (i - 40.5f) / 32, y = l + 0.25f, whole, a, b; int n;\n");
        for (number, (own, usual)) in pairs.iter().enumerate() {
            body += &format!(
                "a = __builtin_{}; b = {usual};
                 if (!(a == b || fabs(a - b) <= 1e-5f * fabs(b) || (isnan(a) && isnan(b)))) out[i] = {number} + 1;\n",
                own.replace('F', suffix)
            );
        }
        let wrong = native_results(&kernel(Dialect::Detect, "", &body)).into_iter().max().unwrap();
        assert_eq!(wrong, 0, "{ty} {:?}", pairs.get((wrong as usize).wrapping_sub(1)));
    }
}

#[test]
fn macros_may_be_longer_than_a_command_line() {
    let mut request = kernel(
        Dialect::Detect,
        "constant int table[] = {TABLE};",
        "out[i] = table[900 * i] + F(GONE);",
    );
    let table: String = (0..100_000).map(|number| format!("{number},")).collect();
    let flags = [
        &format!("-DTABLE={table}"),
        "-DF(x)=x##_VALUE",
        "-DGONE_VALUE",
        "-DGONE=2",
        "-UGONE",
        "-DM_PI=3",
        "-Werror",
    ];
    request.options.clang_flags.extend(flags.map(String::from));
    assert_eq!(native_results(&request), each(|i| 900 * i + 1));
}

#[test]
fn arrays_have_the_alignment_that_they_ask_for() {
    for (bytes, wait) in [(128, ""), (1024, ""), (4096, "barrier(CLK_LOCAL_MEM_FENCE);")] {
        let aligned = format!("__attribute__((aligned({bytes})))");
        let body = format!(
            "local char before[3]; local int shared[37] {aligned}; int own[5] {aligned}; char after[2] {aligned};
             volatile size_t p = (size_t)own, q = (size_t)shared, r = (size_t)after; before[l % 3] = 1;
             for (int j = 0; j < 5; j++) own[j] = i + j; shared[l] = l; after[l % 2] = 1; {wait}
             out[i] = ((p | q | r) % {bytes}) + own[l % 5] + shared[l] + before[l % 3] - after[l % 2];"
        );
        assert_eq!(results("", &body), each(|i| i + i % 37 % 5 + i % 37));
    }
    let huge = "constant int table[2] __attribute__((aligned(1 << 17))) = {1, 2};";
    assert!(refusal(&kernel(Dialect::Detect, huge, "out[i] = table[i & 1];")).contains("65536"));
}

#[test]
fn a_trap_ends_the_work_item_and_leaves_a_mark() {
    let source = "kernel void k(global int *out, int n) { int i = get_global_id(0); if (i == n) __builtin_trap(); out[i] = 9; }";
    for program in Program::build_every_way(&request(source)) {
        for (n, expected) in [(1, [9, 0, 9]), (3, [9; 3])] {
            let mut out = [0; 3];
            program.run("k", line(3, 3), &mut [buffer(&mut out), value(n)]);
            assert_eq!((out, coprthr_runtime_image::take_trap()), (expected, n == 1));
        }
    }
}

#[test]
fn an_overflow_that_a_guard_rules_out_does_no_harm() {
    // With its promise not to overflow, the sum would make the whole condition undefined.
    let body = "int x = get_work_dim() + (INT_MAX - 3) + out[i] * 0; volatile int y = x; int n = y;
        int sum = 0; for (int j = n - 2 * (i & 1);; j++) { if (j == INT_MAX || j + 1 < 0) break; sum++; }
        out[i] = sum + (n < INT_MAX && n + 1 > i ? 100 : 0);";
    assert_eq!(results("", body), each(|i| 2 * (i & 1)));

    let folder = tempfile::tempdir().unwrap();
    let mut clcc1 = crate::support::clcc1();
    clcc1.env(coprthr_abi::request::DUMP_VARIABLE, folder.path().join("k"));
    let source = "kernel void k(global int *p, int a, int b) { if (a < 9 && a * b > *p) *p = 0; }";
    crate::support::send_to(clcc1, &request(source));
    let stage = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(stage("k.llvm").contains("mul nsw i32") && !stage("k.native").contains("mul nsw i32"));
}

#[test]
fn only_features_that_work_are_defined() {
    let absent = "#if defined __opencl_c_pipes || defined __opencl_c_device_enqueue
        #error\n#elif defined cl_khr_mipmap_image || defined cl_khr_gl_msaa_sharing || !defined cl_khr_depth_images
        #error\n#endif";
    for version in [120, 200, 300] {
        assert_eq!(
            native_results(&kernel(Dialect::OpenCl(version), absent, "out[i] = 1;")),
            each(|_| 1)
        );
    }
}

#[test]
fn what_cannot_be_translated_is_told_by_line() {
    let faults = [
        (r#"__asm__("addl $1, %0" : "+r"(x));"#, "cannot hold instructions"),
        ("x = (size_t)__builtin_return_address(0);", "'returnaddress' cannot be used in a kernel"),
        ("x = __sync_fetch_and_nand(p, 1);", "this kind of atomic update"),
        ("int absent(int); x = absent(x);", "'absent' is used but not defined"),
        ("int erff(int); x = erff(x);", "'erff' is used with other types"),
    ];
    for (statement, reason) in faults {
        let source = format!(
            "int f(global int *p) {{ int x = *p;\n{statement}\nreturn x; }}\nkernel void k(global int *p) {{ *p = f(p); }}"
        );
        let linked = Request { action: Action::Link(vec![compile(&source)]), ..request("") };
        for (request, file) in [(request(&source), "test.cl"), (linked, "part.cl")] {
            let log = refusal(&request);
            assert!(log.contains(reason) && log.contains(&format!("\n  at {file}:2:")), "{log}");
            assert!(!log.contains("i32") && !log.contains("llvm."), "{log}");
        }
    }
}

#[test]
fn a_pointer_of_another_type_needs_no_cast_with_any_clang() {
    assert_eq!(results("", "global float *same = out; same[i] = as_float(i);"), each(|i| i));
}

#[test]
fn a_source_whose_swizzles_are_guarded_keeps_every_built_in() {
    let body = "int pair[2] = {i, 2}; int2 v = vload2(0, pair); v = (int2)((v * 2).x, (v + 1).y);
        out[i] = v.x + v.y + (get_sub_group_local_id() > l);";
    let request = kernel(Dialect::OpenCl(120), "", body);
    assert_eq!(native_results(&request), each(|i| 2 * i + 3));
}
