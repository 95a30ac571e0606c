//! What is valid both as OpenCL C and as plain C means the same in both.

use crate::results::{each, kernel, native_results, refusal};
use crate::support::{Program, request};
use coprthr_abi::request::Dialect;

fn same_in_both(declarations: &str, body: &str, expected: impl Fn(i32) -> i32) {
    for dialect in [Dialect::OpenCl(120), Dialect::PlainC] {
        let mut request = kernel(dialect, declarations, body);
        request.options.clang_flags.push("-w".into());
        assert_eq!(native_results(&request), each(&expected), "{body} as {dialect:?}");
    }
}

#[test]
fn shifts_use_only_the_low_bits_of_their_count() {
    same_in_both("", "out[i] = 1u << i;", |i| 1 << (i % 32));
    same_in_both("", "long x = LONG_MIN; x >>= -i; out[i] = x >> 33;", |i| {
        (i64::MIN >> (-i & 63) >> 33) as i32
    });
    same_in_both(
        "",
        "uchar4 v = 1; out[i] = (v << (uchar4)(i)).x + (v << 9).y + (v.z << 9);",
        |i| (1 << (i % 8)) + 2 + 512,
    );
}

#[test]
fn so_do_shifts_of_constants() {
    let declarations =
        "#define BIT(n) (1u << (n))\nconstant uint table[] = {BIT(33), 1ul << 66, 1 << -31};";
    let body = "const int n = 36; out[i] = table[i % 3] + 10 * (1u << 33) + (256 >> n << (1 << 32)) * 100;";
    same_in_both(
        "enum { A = 1 << 30 + 3, B = 1 << -30 };",
        "out[i] = A + B + sizeof(char[256 >> 36]);",
        |_| 22,
    );
    same_in_both(declarations, body, |i| [2, 4, 2][i as usize % 3] + 20 + 3200);
}

#[test]
fn a_vector_literal_of_one_value_has_it_in_every_component() {
    let declarations = "typedef int4 Row, *Rows; typedef int __attribute__((ext_vector_type(2))) Pair;
        #define ALL(n, x) (int##n)(x)\nconstant Row ones = (Row)(1); constant char text[] = \"(int4)(é)\";";
    let literals = [
        "((int4)(i)).w",
        "(int4)(i).z",
        "((int4)true).y + 1 + i",
        "(ALL(8, max(i, 0))).s7",
        "((const Row)(i) * ones).y",
        "((Pair)(((int3)(i)).z)).y",
        "((__typeof__(ones + 1))(i)).w",
        "(((uint4)(i) << 33) / ((uint4)(1) << 33)).y",
        "((int2)(text[6] - '(', i)).y + sizeof text - 11",
    ];
    let wrong =
        literals.iter().enumerate().map(|(bit, value)| format!("| ({value} != i) << {bit}"));
    same_in_both(declarations, &format!("out[i] = 0 {};", String::from_iter(wrong)), |_| 0);
}

#[test]
fn built_ins_and_macros_are_the_same() {
    same_in_both("", "int2 v = (int2)(7, i); out[i] = as_uint(v.y);", |i| i);
    same_in_both("", "out[i] = as_int(as_uchar4(i).yxzw);", |i| i << 8);
    same_in_both("", "out[i] = abs((short)i) + abs((long)i) - 400 > 0;", |_| 1);
    same_in_both("", "out[i] = sizeof(true) + ((int4)(true)).x + 10 * ((float4)(i) > 9).y;", |i| {
        2 - 10 * i32::from(i > 9)
    });
    let declarations =
        "#if defined __OPENCL_VERSION__ && defined cl_khr_int64_base_atomics && __ENDIAN_LITTLE__
        #define FOUND CL_VERSION_1_2\n#else\n#define FOUND 0\n#endif";
    same_in_both(declarations, "out[i] = FOUND;", |_| 120);
}

#[test]
fn contraction_can_be_turned_off() {
    // Fused, the result would be the square's last digit, which rounding loses.
    let body = "float x = 4097 + 2 * i, square = x * x; out[i] = x * x - square;";
    same_in_both("#pragma OPENCL FP_CONTRACT OFF", body, |_| 0);
}

#[test]
fn each_language_has_its_own_abs_of_an_int() {
    let in_opencl = kernel(Dialect::OpenCl(120), "", "out[i] = abs(i) - 200 > 0;");
    assert_eq!(native_results(&in_opencl), each(|_| 1));
    for declaration in ["", "#include <stdlib.h>", "int abs(int x) { return x < 0 ? -x : x; }"] {
        assert_eq!(
            native_results(&kernel(Dialect::PlainC, declaration, "out[i] = abs(-i) - 200 < 0;")),
            each(|_| 1)
        );
    }
}

#[test]
fn pointers_are_in_the_memory_that_their_declaration_says() {
    let declarations = "typedef struct { local int *at; } Place; static local int *next(local int *p) { return p + get_work_dim(); }";
    let body =
        "local int board[40]; local int *own[2]; global int *local start; local int *local middle;
        own[l % 2] = board + l; own[1 - l % 2] = board; Place place = {own[l % 2]}; *place.at = i;
        if (l == 0) { start = out + i; middle = next(board); }
        barrier(CLK_LOCAL_MEM_FENCE);
        start[l] = *own[l % 2] + 1000 * *middle;";
    same_in_both(declarations, body, |i| i + 1000 * (i - i % 37 + 3));
    let named =
        kernel(Dialect::PlainC, "typedef local int Shared;", "Shared x; x = 1; out[i] = x;");
    assert!(refusal(&named).contains("write it on each variable"));
}

#[test]
fn the_low_level_api_reads_opencl_c_as_that() {
    let language =
        "#ifdef __OPENCL_C_VERSION__\n#define IS_OPENCL 1\n#else\n#define IS_OPENCL 0\n#endif\n";
    let cases = [("", 1), ("void f(void) { long long x; }", 0), ("#include <coprthr.h>", 0)];
    for (more, expected) in cases {
        let request = kernel(Dialect::Threads, &format!("{language}{more}"), "out[i] = IS_OPENCL;");
        assert_eq!(native_results(&request), each(|_| expected), "{more}");
    }
}

#[test]
fn and_keeps_its_own_rules_for_it() {
    let mut request = request(
        "int getpid(void); int helper(int x) { return x; }
         kernel void polls(global int *p) { while (!*p); } kernel void asks(global int *p) { *p = helper(getpid()); }",
    );
    request.options.dialect = Dialect::Threads;
    let kernels = Program::build_all(&request).remove(0).kernels;
    let found = Vec::from_iter(kernels.iter().map(|info| (info.name.as_str(), info.may_block)));
    assert_eq!(found, [("helper", false), ("polls", true), ("asks", true)]);
}
