//! Kernels as COPRTHR 1.6's users wrote them, which come through STDCL with no language named.

use crate::results::{each, native_results, refusal, results_of};
use crate::support::{Program, buffer, line, request};
use coprthr_abi::request::Request;

fn from_stdcl(source: &str) -> Request {
    let mut request = request(source);
    request.options.clang_flags.push("-D__STDCL__".into());
    request
}

/// It is a kernel in OpenCL C's words, so only `declarations` and `body` can make it plain C.
fn kernel(declarations: &str, body: &str) -> Request {
    from_stdcl(&format!(
        "{declarations}\n__kernel void k(__global int *out) {{ int i = get_global_id(0), l = get_local_id(0); {body} }}"
    ))
}

#[track_caller]
fn gives(declarations: &str, body: &str, expected: impl Fn(i32) -> i32) {
    assert_eq!(
        native_results(&kernel(declarations, body)),
        each(expected),
        "{declarations} {body}"
    );
}

#[test]
fn the_c_library_needs_no_include_and_agrees_with_one() {
    let body = "uint8_t small = UINT8_MAX; int64_t wide = INT64_C(1) << 40; char text[8]; uint32_t copy[2] = {0};
        snprintf(text, sizeof text, \"%d\", i); memcpy(copy + 1, &i, 4); FILE *log = stderr;
        out[i] = small + (wide >> 40) + atoi(text) + copy[1] + labs(-2) + (log != NULL) + lround(0.6);";
    for headers in [
        "",
        "#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <math.h>",
    ] {
        gives(headers, body, |i| 260 + 2 * i);
    }
}

#[test]
fn a_programs_own_names_win() {
    // Each built-in would fit these arguments better.
    let own = "static double mix(double a, double b, int t) { return a + b + t; }
        static long rotate(long x, int n) { return x >> n; } static int rand(int *seed) { return ++*seed; }
        static float as_float(int x) { return x; } static int vector_int2(int x) { return 2 * x; }
        typedef struct { short x, y, z; } float3; typedef short uint32_t; enum { step = 5, sign };
        int half = 7, length[2] = {1, 2};";
    gives(own, "out[i] = mix(1.f, 2.f, 3.f) + rotate(i, 1) + rand(&l) - l;", |i| 6 + i / 2);
    gives(own, "out[i] = as_float(i) + vector_int2(1) + sizeof(float3) + sizeof(uint32_t);", |i| {
        i + 10
    });
    gives(own, "out[i] = step + sign + half + length[1] + dot((float2)(1), (float2)(i));", |i| {
        20 + 2 * i
    });
    let words = "static int global(int kernel) { struct { int private; } constant = {kernel}; return constant.private * 2; }";
    gives(words, "int local = i; out[i] = global(local);", |i| 2 * i);
}

#[test]
fn a_function_of_its_own_leaves_the_built_ins_that_it_cannot_stand_for() {
    let own =
        "typedef struct { float x; } Ray; static float dot(Ray a, Ray b) { return a.x * b.x; }";
    gives(
        own,
        "Ray r = {3}; uint8_t n = i; out[i] = dot(r, r) + dot((float2)(1), (float2)(n));",
        |i| 9 + 2 * i,
    );
}

#[test]
fn scalars_convert_as_in_c() {
    gives("", "out[i] = min(get_global_id(0), 9) + max((char)l, 2.5) * 2 + min(3ll, 4ll);", |i| {
        i.min(9) + (2 * (i % 37)).max(5) + 3
    });
    gives(
        "",
        "out[i] = sqrt(i * i) + pow(2, l % 4) + fabs(-i) + fmax(1.f, 2.0) + ldexp(1, 2) + fma(i, 2, 0.f);",
        |i| 4 * i + (1 << (i % 37 % 4)) + 6,
    );
    gives(
        "#include <math.h>",
        "out[i] = 100 * sizeof sqrt(i) + 10 * sizeof pow(1.f, i) + sizeof min(1.f, 1l);",
        |_| 844,
    );
}

#[test]
fn arrays_are_sized_by_constants_and_at_run_time() {
    let sum = "static int sum(int n) { int a[n][2], s = 0; for (int j = 0; j < n; j++) a[j][1] = j; while (n--) s += a[n][1]; return s + sizeof a; }";
    let body = "int own[l + 1]; for (int j = 0; j <= l; j++) own[j] = i; barrier(0); out[i] = own[l / 2] + sum(i + 1);";
    assert_eq!(results_of(&kernel(sum, body)), each(|i| i + i * (i + 1) / 2 + 8 * (i + 1)));
    let body = "const int n = 37; int ones[n] = {1}; __local int fixed[n], open[get_local_size(0)];
        fixed[l] = i; open[l] = 2 * i; barrier(0); out[i] = fixed[36 - l] + open[0] + ones[0] + sizeof table;";
    gives("const int rows = 3; char table[rows];", body, |i| 3 * (i - i % 37) + 36 - i % 37 + 4);
}

#[test]
fn such_arrays_may_be_in_loops_have_rows_and_hold_vectors() {
    let declarations = "#define end }
        static int corner(int n, int m, int (*rows)[m]) { return rows[n - 1][m - 1]; }";
    let body = "int sum = 0;
        #pragma omp parallel for
        for (int n = 1; n * n < 20; n++) { int grid[n][l + 1]; grid[n - 1][l] = n * i; sum += corner(n, l + 1, grid); end
        int4 fours[l + 1]; fours[l].s[2] = sum; out[i] = fours[l].z;";
    gives(declarations, body, |i| 10 * i);
}

#[test]
fn an_array_that_outgrows_its_room_writes_nothing() {
    let source = "void k(int *p) { int own[p[0]]; for (int j = 0; j < p[0]; j++) own[j] = j; p[1] = own[p[1]]; }";
    let program = Program::build_all(&from_stdcl(source)).remove(0);
    for (length, expected) in [(16384, 16383), (16385, -5), (-1, -5)] {
        let mut words = [length, if expected < 0 { expected } else { length - 1 }];
        program.run("k", line(1, 1), &mut [buffer(&mut words)]);
        assert_eq!(words[1], expected);
    }
}

#[test]
fn vectors_have_an_array_and_their_components_addresses() {
    let declarations = "typedef struct { int s[2], y; int4 v[2]; } Box;
        static void set(int *p, int x) { *p = x; } static int4 same(int4 v) { return v; }";
    let body = "Box box = {{1, 2}}; int4 v = vector_int4(0, 1, 2, 3), *p = &box.v[1]; int *all = v.s;
        set(&v.y, 10); set(&(p->w), 20); set(&box.y, 30); set(&box.v[0].s2, 40); set(&v.s[0], 1);
        p->s[v.s[0]] = i; (*p).s[0]++; all[3] += sizeof v.s;
        out[i] = v.s[l % 4] + box.s[1] + box.y + (int)box.v[0].s[2] + same(*p).s[1] + (*p + 1).s[3] + p->x;";
    gives(declarations, body, |i| [1, 10, 2, 19][(i % 37 % 4) as usize] + 94 + i);
    gives(
        "",
        "out[i] = vector_double4(1, 2, 3, 4).w + vector_ushort8(0, 1, 2, 3, 4, 5, 6, i).s[7];",
        |i| 4 + i,
    );
}

#[test]
fn address_space_words_may_stand_on_values() {
    let add = "static __global int add(__global int a, __local int b, __constant int c) { return a + b + c; }";
    let body = "__local int own = i; __global int twice = 2 * i; barrier(0); out[i] = add(own, twice, (__private int)1);";
    gives(add, body, |i| 3 * i + 1);
}

#[test]
fn a_faulty_source_gets_the_errors_of_the_nearer_language() {
    let log = refusal(&from_stdcl("__kernel void k(float *p) { uint32_t n = 1; *p = typo; }"));
    assert!(log.contains("'typo'") && !log.contains("uint32_t'"), "{log}");
    let log = refusal(&from_stdcl(
        "kernel void k(read_only image2d_t in) { get_image_width(in) + typo; }",
    ));
    assert!(log.contains("'typo'") && !log.contains("read_only'"), "{log}");
    let log = refusal(&kernel("", "float4 f = 1; out[i] = ((int4)f).x;"));
    assert!(log.contains("invalid conversion"), "{log}");
}
