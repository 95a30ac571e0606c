//! Khronos's extensions of the language, OpenCL C 3.1, and C++ for OpenCL.

use crate::results::{each, kernel, native_results, refusal, results, results_of, run};
use crate::support::{Program, assumptions, avx2, clcc1, host_levels, line, prepare, send_to};
use coprthr_abi::request::{Action, DUMP_VARIABLE, Dialect, Request};
use coprthr_abi::target::{Arch, Simd, Target};
use coprthr_abi::version::Assumptions;

const HALVES: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable";
/// Two words whose bytes take both signs. [`words`] gives the same.
const WORDS: &str = "uint a = i * 0x9e3779b9u + 0x80808080u, b = i * 0x85ebca6bu + 0x80808080u;";

fn words(i: i32) -> [u32; 2] {
    [0x9e37_79b9u32, 0x85eb_ca6b].map(|step| step.wrapping_mul(i as u32).wrapping_add(0x8080_8080))
}

#[test]
fn floats_are_added_and_compared_atomically_in_each_address_space() {
    for ty in ["half", "float", "double"] {
        let body = format!(
            "local atomic_{ty} sum, most;
             global atomic_{ty} *least = (global atomic_{ty} *)(own + i);
             if (l == 0) {{ atomic_store(&sum, ({ty})0); atomic_store_explicit(&most, ({ty})NAN, memory_order_relaxed); }}
             barrier(CLK_LOCAL_MEM_FENCE);
             atomic_fetch_add(&sum, ({ty})l);
             atomic_fetch_sub_explicit((atomic_{ty} *)&sum, ({ty})0.5f, memory_order_relaxed);
             atomic_fetch_max(&most, ({ty})(l - 40));
             atomic_store_explicit(least, ({ty})2, memory_order_release, memory_scope_device);
             atomic_exchange(least, atomic_load(least) + ({ty})3);
             {ty} before = atomic_fetch_min(least, ({ty})i);
             atomic_fetch_min(least, ({ty})NAN);
             atomic_fetch_add(least, before);
             barrier(CLK_LOCAL_MEM_FENCE);
             out[i] = 2000 * (float)atomic_load(&sum) + 100 * (float)atomic_load(&most) + (float)atomic_load(least);"
        );
        let found = results(&format!("{HALVES}\nglobal long own[111];"), &body);
        assert_eq!(found, each(|i| 1_295_000 - 400 + i.min(5) + 5), "{ty}");
    }
}

#[test]
fn bit_fields_are_inserted_extracted_and_reversed() {
    let expected = |i: i32| {
        let ([a, b], count) = (words(i), i as u32 % 33);
        let offset = (i as u32 * 7) % (33 - count);
        let mask = (1u64 << count) - 1;
        let field = u64::from(a) >> offset & mask;
        let signed = if count == 0 { 0 } else { (field << (64 - count)) as i64 >> (64 - count) };
        let inserted = u64::from(a) & !(mask << offset) | (u64::from(b) & mask) << offset;
        let small = i32::from((a as u8).reverse_bits() as i8 >> 5);
        (field as i32 ^ (signed as i32).wrapping_mul(3) ^ (inserted as i32).wrapping_mul(5))
            .wrapping_add(small ^ b.reverse_bits() as i32)
    };
    let body = format!(
        "{WORDS} uint count = i % 33, offset = i * 7 % (33 - count);
         int small = bitfield_extract_signed(bit_reverse((uchar2)a), 5, 3).y;
         out[i] = (bitfield_extract_unsigned((int)a, offset, count)
             ^ (uint)bitfield_extract_signed(a, offset, count) * 3
             ^ bitfield_insert((uint3)a, (uint3)b, offset, count).z * 5)
             + (small ^ (int)(bit_reverse((ulong)b) >> 32));"
    );
    assert_eq!(results_of(&kernel(Dialect::OpenCl(120), "", &body)), each(expected));
}

#[test]
fn a_program_keeps_its_own_function_of_a_new_built_ins_name() {
    for dialect in [Dialect::OpenCl(120), Dialect::PlainC] {
        for words in ["static", "inline"] {
            let own = format!("{words} uint bit_reverse(uint x) {{ return x + 1; }}");
            let request = kernel(dialect, &own, "out[i] = bit_reverse(i);");
            assert_eq!(native_results(&request), each(|i| i + 1));
        }
    }
}

#[test]
fn dot_products_of_bytes_take_every_mix_of_signs() {
    let dot = |i: i32, signs: [bool; 2]| -> i32 {
        let [a, b] = words(i).map(u32::to_le_bytes);
        let wide =
            |byte: u8, is_signed| if is_signed { i32::from(byte as i8) } else { byte.into() };
        (0..4).map(|at| wide(a[at], signs[0]) * wide(b[at], signs[1])).sum()
    };
    let body = format!(
        "{WORDS} out[i] = dot(as_uchar4(a), as_uchar4(b)) + 3 * dot_4x8packed_ss_int(a, b)
             + 5 * dot(as_uchar4(a), as_char4(b)) + 7 * dot_acc_sat_4x8packed_su_int(a, b, 1)
             + (dot_acc_sat(as_char4(a), as_char4(a), INT_MAX - 1) == INT_MAX);"
    );
    let expected = each(|i| {
        let [uu, ss, us, su] =
            [[false; 2], [true; 2], [false, true], [true, false]].map(|signs| dot(i, signs));
        uu + 3 * ss + 5 * us + 7 * (su + 1) + 1
    });
    let request = kernel(Dialect::OpenCl(120), "", &body);
    assert_eq!(results_of(&request), expected);
    // Only versions have the instructions for it that this CPU may have.
    for target in host_levels() {
        let kernel =
            prepare(&Request { targets: vec![target], ..request.clone() }).unwrap().remove(0);
        for version in Program::versions(&kernel, assumptions(&kernel, line(111, 37))) {
            assert_eq!(run(&version), expected, "{}", version.level);
        }
    }
}

#[test]
fn a_version_uses_the_instruction_for_dot_products_where_there_is_one() {
    let body =
        "out[i] = dot_4x8packed_uu_uint(out[i], out[i + 1000]) ^ dot_4x8packed_us_int(out[i], 77);";
    let on = |arch, simd| Target { arch, simd, ..avx2() };
    for (target, instructions) in [
        (avx2(), ["{vex}", "vpdpbusd"]),
        (on(Arch::X86_64, Simd::Avx512), ["%zmm", "vpdpbusd"]),
        (on(Arch::Aarch64, Simd::Neon), ["udot", "sdot"]),
    ] {
        let request = Request { targets: vec![target], ..kernel(Dialect::OpenCl(120), "", body) };
        let kernel = prepare(&request).unwrap().remove(0);
        let assumed = Assumptions { has_byte_dots: true, ..assumptions(&kernel, line(128, 64)) };
        let code = assembly(&Request {
            action: Action::Specialise(kernel.source.into(), assumed),
            ..request
        });
        assert!(instructions.iter().all(|name| code.contains(name)), "{code}");
    }
}

fn assembly(request: &Request) -> String {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), clcc1());
    command.env(DUMP_VARIABLE, folder.path().join("code"));
    let response = send_to(command, request);
    assert!(response.binary.is_some(), "{}", response.log);
    std::fs::read_to_string(folder.path().join("code.s")).unwrap()
}

#[test]
fn a_dot_product_is_two_multiply_adds_on_x86() {
    for signs in ["uu_uint", "ss_int", "us_int"] {
        let body = format!("out[i] = dot_4x8packed_{signs}(out[i], out[i + 1000]);");
        let request = Request { targets: vec![avx2()], ..kernel(Dialect::Detect, "", &body) };
        let code = assembly(&request);
        let is_wide = |line: &&str| line.contains("%ymm");
        let count =
            |name: &str| code.lines().filter(is_wide).filter(|it| it.contains(name)).count();
        assert!(count("vpmaddwd") >= 2 && count("vpmul") == 0, "{code}");
    }
}

#[test]
fn the_clock_advances() {
    let body = "ulong start = clock_read_device(), now;
        do now = as_ulong(clock_read_hilo_work_group()); while (now == start);
        out[i] = now > start && clock_read_sub_group() >= now;";
    assert_eq!(native_results(&kernel(Dialect::OpenCl(120), "", body)), each(|_| 1));
}

#[test]
fn opencl_c_3_1_is_3_0_under_its_own_number() {
    let body = "out[i] = __OPENCL_C_VERSION__ - CL_VERSION_3_1 + work_group_reduce_add(1);";
    assert_eq!(native_results(&kernel(Dialect::OpenCl(310), "", body)), each(|_| 37));
}

#[test]
fn cxx_has_templates_classes_and_lambdas() {
    let declarations = "template <class T> struct Sum {
            T total;
            constexpr Sum(T start) : total(start) {}
            Sum &operator+=(T term) { total += term; return *this; }
        };
        global Sum<int> first(3);";
    let body = "Sum<int> sum(first.total);
        auto add = [&](int term) { sum += max(term, 5); };
        add(i);
        out[i] = sum.total + (__builtin_readcyclecounter() == ~0ul);";
    for version in [100, 202100] {
        let found = native_results(&kernel(Dialect::Cxx(version), declarations, body));
        assert_eq!(found, each(|i| 3 + i.max(5)));
    }
    let constructed = "struct Late { int x; Late() { x = get_work_dim(); } }; global Late late;";
    let log = refusal(&kernel(Dialect::Cxx(100), constructed, "out[i] = late.x;"));
    assert!(log.contains("make its constructor constexpr"), "{log}");
}
