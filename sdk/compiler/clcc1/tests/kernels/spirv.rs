//! SPIR-V: what Khronos's translator makes of a source must mean the same as the source, and
//! modules that are written by hand cover what it never makes.

use crate::results::{each, kernel, native_results, refusal, results_of};
use crate::support::{Program, buffer, clcc1, image, line, request, send, send_to, value};
use coprthr_abi::binary::{ProgramBinary, Unlinked};
use coprthr_abi::kernel::{ArgKind, ImageAccess};
use coprthr_abi::request::{Action, Dialect, Request, Source};
use coprthr_spirv_tools::{self as tools, compile};

pub fn of_module(text: Vec<u8>) -> Request {
    Request { action: Action::Build(Source { name: "test.spv".into(), text }), ..request("") }
}

/// The same request, with its source as SPIR-V.
pub fn translated(request: &Request, options: &[&str]) -> Request {
    let source = String::from_utf8(request.action.sources()[0].text.clone()).unwrap();
    Request { action: of_module(compile(&source, options)).action, ..request.clone() }
}

/// Each statement adds to a hash of `uint h`, with `MIX` for a value of any type.
fn assert_same_as_source(declarations: &str, statements: &str) {
    let mix = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define MIX(x) { __typeof__((void)0, x) mixed = x; for (int n = 0; n < sizeof mixed; n++) h = h * 31 + ((uchar *)&mixed)[n]; }";
    let body = format!("uint h = 0; float f = i * 0.37f - 9; {statements} out[i] = h;");
    let source = kernel(Dialect::OpenCl(200), &format!("{mix}\n{declarations}"), &body);
    let expected = native_results(&source);
    assert!(expected.iter().any(|&hash| hash != expected[0]));
    for level in ["-O0", "-O1"] {
        assert_eq!(
            native_results(&translated(&source, &["-cl-std=CL2.0", level])),
            expected,
            "{level}"
        );
    }
}

fn by_hand(annotations: &str, declarations: &str, body: &str) -> Vec<i32> {
    results_of(&of_module(tools::kernel(annotations, declarations, body)))
}

fn object(module: Vec<u8>) -> Unlinked {
    let source = Source { name: "part.spv".into(), text: module };
    let response =
        send(&Request { action: Action::Compile { source, headers: vec![] }, ..request("") });
    let Some(ProgramBinary::Object(object)) = response.binary else { panic!("{}", response.log) };
    object
}

#[test]
fn maths_and_integer_functions_keep_their_overloads() {
    assert_same_as_source(
        "",
        "float2 whole; int2 power; int sign; double rest; int4 v = (int4)(i, -i, i << 25, 7);
         MIX(sin(f)) MIX(pow((double)i, 1.5)) MIX(native_exp(f)) MIX(fabs((half)f)) MIX(mad(f, f, f))
         MIX(fract((float2)(f, 2.5f), &whole)) MIX(whole) MIX(frexp((float2)f, &power)) MIX(power)
         MIX(lgamma_r(f, &sign)) MIX(sign) MIX(modf((double)f, &rest)) MIX(rest) MIX(remquo(f, 2.0f, &sign))
         MIX(ldexp(f, l)) MIX(pown(f, 3)) MIX(ilogb(f)) MIX(clamp(f, 0.0f, 3.0f)) MIX(max(f, 1.0f)) MIX(fmod(f, 2))
         MIX(dot((float4)f, (float4)2)) MIX(length((float2)f)) MIX(isnan(nan((uint)i))) MIX(signbit((float2)f))
         MIX(isfinite(f)) MIX(isinf((double2)(1 / (double)l))) MIX(any(v < 0)) MIX(all(v > -5))
         MIX(abs(v)) MIX(abs_diff((char)i, (char)-100)) MIX(max(v, 3)) MIX(max(as_uint4(v), 3u)) MIX(clz(i))
         MIX(add_sat((uchar)i, (uchar)200)) MIX(mul_hi(v, v)) MIX(upsample((short)-i, (ushort)i)) MIX(popcount(v))
         MIX(rotate(v, v)) MIX(select(v, -v, v)) MIX(bitselect(f, 1.0f, 2.0f)) MIX(shuffle(v, (uint2)(i, 1)))
         MIX(convert_uchar4_sat(v)) MIX(convert_int_rtp(f)) MIX(convert_short_sat_rtn(f * 9e3f))
         MIX(convert_float_rtz(v.z + 1)) MIX(convert_char_sat((uint)i * 3))",
    );
}

#[test]
fn memory_of_every_kind_is_laid_out_as_in_the_source() {
    assert_same_as_source(
        "struct __attribute__((packed)) tight { char a; long b; };
         struct loose { char a; float3 b; struct tight c[2]; constant char *d; };
         constant char text[] = \"hello\";
         constant struct loose table[] = {{1, (float3)2, {{3, 4}, {5, 6}}, text + 1}, {7, 8, {{9}}, text}};
         global int counter = 5;
         __attribute__((noinline)) struct loose changed(struct loose x, int i) { x.c[i & 1].b += i; return x; }",
        "local float4 shared[37]; float own[8] = {0}; ushort halves[8] = {0};
         struct loose x = changed(table[i & 1], i); MIX(x.c[1].b) MIX(x.b.z) MIX(x.d[2]) MIX(counter + i)
         vstore3((float3)f, i & 1, own); MIX(vload4(1, own))
         vstore_half2_rtz((float2)f, 1, (half *)halves); vstorea_half3((float3)f, 1, (half *)halves);
         MIX(vload_half4(0, (half *)halves)) MIX(vloada_half3(1, (half *)halves).z) MIX(vload_half(2, (half *)halves))
         shared[l] = f; barrier(CLK_LOCAL_MEM_FENCE); MIX(shared[36 - l].y)
         void *any = l & 1 ? (void *)shared : (void *)own; MIX(to_local(any) != 0) MIX(to_private(any) != 0)",
    );
}

#[test]
fn atomics_and_work_group_functions_keep_their_signs() {
    assert_same_as_source(
        "",
        "local int cells[5]; local atomic_flag flag; local atomic_float real; int expected = l;
         if (l < 5) cells[l] = 0;
         if (l == 0) atomic_flag_clear(&flag), atomic_store(&real, 2.5f);
         barrier(CLK_LOCAL_MEM_FENCE);
         atomic_min(cells, -i); atomic_max((local uint *)cells + 1, -i - 1); atomic_inc(cells + 2); atomic_xor(cells + 3, i);
         atomic_cmpxchg(cells + 4, 0, 9); mem_fence(CLK_LOCAL_MEM_FENCE);
         MIX(work_group_reduce_add((int)atomic_flag_test_and_set(&flag))) MIX(atomic_load(&real))
         MIX(vload4(0, cells)) MIX(cells[4])
         MIX(work_group_reduce_min(5 - l)) MIX(work_group_reduce_min(5u - l)) MIX(work_group_scan_inclusive_add((long)i))
         MIX(work_group_scan_exclusive_max(f)) MIX(work_group_broadcast(f, 3)) MIX(work_group_any(i == 40))
         MIX(get_global_linear_id()) MIX(get_num_groups(0)) MIX(get_group_id(0)) MIX(get_work_dim())",
    );
}

#[test]
fn float_atomics_bit_fields_and_dot_products_reach_their_built_ins() {
    let body = "
        %field = OpBitFieldSExtract %int %i %one %three
        %reversed = OpBitReverse %int %i
        %top = OpBitFieldUExtract %int %reversed %thirty %two
        %result = OpBitFieldInsert %int %field %top %seven %two";
    let expected = each(|i| (i << 28 >> 29) & !0x180 | (i & 1) << 8 | (i & 2) << 6);
    assert_eq!(by_hand("", "%thirty = OpConstant %int 30", body), expected);

    let dot = |op: &str| {
        let body = format!("%result = {op} %int %bytes %i PackedVectorFormat4x8Bit");
        by_hand("", "%bytes = OpConstant %int 0xfe", &body)
    };
    assert_eq!(dot("OpSDot"), each(|i| -2 * i32::from(i as i8)));
    assert_eq!(dot("OpSUDot"), each(|i| -2 * i));
    assert_eq!(dot("OpUDot"), each(|i| 254 * i));

    let body = "
        %f = OpConvertSToF %float %i
        %cell = OpVariable %private_float Function %ten
        %first = OpAtomicFMaxEXT %float %cell %one %zero %f
        %second = OpAtomicFAddEXT %float %cell %one %zero %first
        %sum = OpAtomicLoad %float %cell %one %zero
        %result = OpConvertFToS %int %sum";
    let declarations =
        "%private_float = OpTypePointer Function %float\n %ten = OpConstant %float 10";
    assert_eq!(by_hand("", declarations, body), each(|i| i.max(10) + 10));
}

#[test]
fn the_clock_advances() {
    let body = "
        %start = OpReadClockKHR %long %one
        %halves = OpReadClockKHR %int2 %three
        %now = OpBitcast %long %halves
        %is_in_order = OpUGreaterThanEqual %bool %now %start
        %runs = OpINotEqual %bool %start %never
        %both = OpLogicalAnd %bool %is_in_order %runs
        %result = OpSelect %int %both %i %zero";
    let module = tools::kernel("", "%never = OpConstant %long 0", body);
    assert_eq!(native_results(&of_module(module)), each(|i| i));
}

#[test]
fn a_depth_image_has_one_channel() {
    let source = "kernel void k(read_only image2d_depth_t from, write_only image2d_depth_t to) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(to, at, 2 * read_imagef(from, at)); }";
    let program = Program::build_all(&translated(&request(source), &["-cl-std=CL2.0"])).remove(0);
    let (mut from, mut to) = ([0.25f32, 0.5], [0f32; 2]);
    let (depth, float) = (0x10bd, 0x10de);
    let images = [&mut from, &mut to].map(|pixels| image(pixels, 2, [depth, float]));
    program.run("k", line(2, 2), &mut images.each_ref().map(|it| value(&raw const *it as usize)));
    assert_eq!(to, [0.5, 1.0]);
}

#[test]
fn copies_and_printf_work() {
    let source = request(
        "kernel void k(global int2 *p) {
             local int2 near[2];
             event_t done = async_work_group_strided_copy(near, p, 2, 2, 0);
             wait_group_events(1, &done);
             printf(\"%v2hld %s %.1f\\n\", near[1], \"and\", 0.5f);
         }",
    );
    let program = &Program::build_all(&translated(&source, &["-O1"]))[0];
    assert_eq!(
        program.run("k", line(1, 1), &mut [buffer(&mut [0, 1, 2, 3, 4, 5])]),
        "4,5 and 0.5\n"
    );
}

#[test]
fn a_kernel_is_described_and_vectorised_as_from_source() {
    let source = request(
        "struct pair { char a; double b; };
         kernel __attribute__((reqd_work_group_size(64, 1, 1), vec_type_hint(float4)))
         void k(global float *restrict x, constant short2 *c, local long *s, struct pair p, write_only image2d_t im, sampler_t m)
         { x[get_global_id(0)] *= p.b; s[get_local_id(0)] = 1; }",
    );
    let from_source = Program::build_all(&source).remove(0).kernels.remove(0);
    let options = ["-O1", "-fno-discard-value-names"];
    let info = Program::build_all(&translated(&source, &options)).remove(0).kernels.remove(0);
    assert_eq!(info.args[4].kind, ArgKind::Image(ImageAccess::WriteOnly));
    assert_eq!((info.args, info.attributes), (from_source.args, from_source.attributes));
    assert!(info.vector_width > 1 && info.remarks == from_source.remarks, "{:?}", info.remarks);
}

#[test]
fn a_checked_cast_keeps_accesses_consecutive() {
    let remarks = |cast: &str| {
        let source = request(&format!(
            "kernel void k(global float *x) {{ float *p = x + get_global_id(0); {cast}(p)[3] += 1; }}"
        ));
        let module = translated(&source, &["-cl-std=CL2.0", "-O1"]);
        Program::build_all(&module).remove(0).kernels.remove(0).remarks
    };
    assert_eq!(remarks("to_global"), remarks(""));
}

#[test]
fn sub_group_functions_keep_their_meaning() {
    assert_same_as_source(
        "",
        "uint lane = get_sub_group_local_id(), size = get_sub_group_size();
         MIX(lane) MIX(size) MIX(get_sub_group_id()) MIX(get_num_sub_groups()) MIX(get_max_sub_group_size())
         MIX(sub_group_reduce_add(i)) MIX(sub_group_scan_exclusive_min((char)(20 - i)))
         MIX(sub_group_scan_exclusive_max((ushort)-i)) MIX(sub_group_reduce_max((half)f)) MIX(sub_group_any(i == 3))
         MIX(sub_group_broadcast((short2)(i, -i), 1)) MIX(sub_group_shuffle((double)f, size - 1 - lane))
         MIX(sub_group_ballot(i % 3)) MIX(sub_group_ballot_exclusive_scan((uint4)0x55)) MIX(get_sub_group_lt_mask())
         MIX(sub_group_clustered_reduce_xor(i * i, 4)) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
         if (i % 3) {
             MIX(sub_group_non_uniform_scan_inclusive_mul((long)i)) MIX(sub_group_broadcast_first(f))
             MIX(sub_group_elect()) MIX(sub_group_non_uniform_all_equal(i / 8))
             MIX(sub_group_non_uniform_scan_exclusive_logical_and(i % 5))
         }",
    );
}

#[test]
fn blocks_and_products_of_a_whole_group() {
    let body = "
        OpSubgroupBlockWriteINTEL %start %i
        %result = OpSubgroupBlockReadINTEL %int %start";
    let start = "
        %first = OpGroupBroadcast %long %three %id %zero
        %start = OpInBoundsPtrAccessChain %global_int %out %first";
    assert_eq!(by_hand("", "", &format!("{start}{body}")), each(|i| i));
    let in_group = |operation: &str| by_hand("", "", &format!("%result = {operation} %three"));
    assert_eq!(
        in_group("OpGroupIMulKHR %int %two ExclusiveScan"),
        each(|i| 3i32.wrapping_pow(i as u32 % 37))
    );
    assert_eq!(
        in_group("OpGroupBitwiseXorKHR %int %two InclusiveScan"),
        each(|i| 3 - i % 37 % 2 * 3)
    );
    assert_eq!(in_group("OpGroupIMulKHR %int %two Reduce"), each(|_| 3i32.wrapping_pow(37)));
}

#[test]
fn remainders_carries_and_wide_products() {
    let floored = "%less = OpISub %int %seven %i\n %result = OpSMod %int %less %three";
    assert_eq!(by_hand("", "", floored), each(|i| (7 - i).rem_euclid(3)));
    let body = "%f = OpConvertSToF %float %i\n %rest = OpFMod %float %f %divisor\n %result = OpConvertFToS %int %rest";
    assert_eq!(by_hand("", "%divisor = OpConstant %float -4", body), each(|i| -(-i).rem_euclid(4)));
    let high = |op: &str| {
        let body =
            format!("%both = {op} %pair %i %large\n %result = OpCompositeExtract %int %both 1");
        by_hand("", "%pair = OpTypeStruct %int %int\n %large = OpConstant %int 0xffffffe0", &body)
    };
    assert_eq!(high("OpIAddCarry"), each(|i| (i >= 32).into()));
    assert_eq!(high("OpISubBorrow"), each(|_| 1));
    assert_eq!(high("OpUMulExtended"), each(|i| (i - 1).max(0)));
    assert_eq!(high("OpSMulExtended"), each(|i| -(i.min(1))));
}

#[test]
fn blocks_may_come_in_any_order_and_share_edges() {
    let body = "
        OpBranch %choose
        %dead = OpLabel
        OpBranch %join
        %odd = OpLabel
        %tripled = OpIMul %int %low %three
        OpBranch %join
        %choose = OpLabel
        %low = OpBitwiseAnd %int %i %three
        OpSwitch %low %odd 0 %join 2 %join
        %join = OpLabel
        %result = OpPhi %int %seven %choose %tripled %odd %zero %dead";
    assert_eq!(by_hand("", "", body), each(|i| if i % 2 == 0 { 7 } else { i % 4 * 3 }));
}

#[test]
fn constant_expressions_give_lengths_values_and_addresses() {
    let declarations = "
        %minus = OpSpecConstantOp %int SNegate %seven
        %length = OpSpecConstantOp %int SMod %minus %three
        %row = OpTypeArray %int2 %length
        %pair = OpSpecConstantComposite %int2 %seven %minus
        %swapped = OpSpecConstantOp %int2 VectorShuffle %pair %pair 1 2
        %product = OpSpecConstantOp %int2 IMul %pair %swapped
        %empty = OpConstantNull %row
        %filled = OpSpecConstantOp %row CompositeInsert %product %empty 1
        %constant_row = OpTypePointer UniformConstant %row
        %constant_int = OpTypePointer UniformConstant %int
        %table = OpVariable %constant_row UniformConstant %filled
        %address = OpSpecConstantOp %constant_int InBoundsPtrAccessChain %table %zero %one %one
        %real = OpSpecConstantOp %float ConvertSToF %minus
        %square = OpSpecConstantOp %float FMul %real %real
        %whole = OpSpecConstantOp %int ConvertFToU %square";
    let body = "%found = OpLoad %int %address\n %scaled = OpIMul %int %found %i\n %result = OpIAdd %int %scaled %whole";
    assert_eq!(by_hand("", declarations, body), each(|i| 49 - 49 * i));
}

#[test]
fn a_constant_double_is_rounded_to_half_once() {
    let declarations = "
        %half = OpTypeFloat 16
        %short = OpTypeInt 16 0
        %above_tie = OpSpecConstant %double 0x1.0020000001p+0
        %narrow = OpSpecConstantOp %half FConvert %above_tie";
    let body = "%bits = OpBitcast %short %narrow\n %result = OpUConvert %int %bits";
    assert_eq!(by_hand("", declarations, body), each(|_| 0x3c01));
}

#[test]
fn modules_link_with_each_other_and_with_source() {
    let once = "
        %unary = OpTypeFunction %int %int
        %scale = OpFunction %int None %unary
        %x = OpFunctionParameter %int
        %start = OpLabel
        %scaled = OpIMul %int %x %three
        OpReturnValue %scaled
        OpFunctionEnd";
    let module = tools::kernel(
        "OpDecorate %scale LinkageAttributes \"scale\" LinkOnceODR\n OpDecorate %shift LinkageAttributes \"shift\" Import",
        &format!(
            "{once}\n %shift = OpFunction %int None %unary\n %y = OpFunctionParameter %int\n OpFunctionEnd"
        ),
        "%first = OpFunctionCall %int %scale %i\n %result = OpFunctionCall %int %shift %first",
    );
    assert!(refusal(&of_module(module.clone())).contains("'shift' is used but not defined"));
    let library =
        "int amount(void); int scale(int); int shift(int x) { return scale(x) + amount(); }";
    let parts = [module, compile(library, &["-O1"]), b"int amount(void) { return 5; }".into()];
    let linked = Request { action: Action::Link(parts.map(object).into()), ..request("") };
    assert_eq!(native_results(&linked), each(|i| 9 * i + 5));
}

#[test]
fn no_clang_is_needed() {
    let mut command = clcc1();
    command.env("COPRTHR_CLANG", "/absent/clang");
    let response = send_to(command, &of_module(tools::kernel("", "", "%result = OpNot %int %i")));
    assert!(response.binary.is_some(), "{}", response.log);
}

#[test]
fn an_error_names_its_source_line_if_the_module_has_lines() {
    let source = request("void absent(void);\nkernel void k(void)\n{ absent(); }");
    let log = refusal(&translated(&source, &["-O1", "-g"]));
    assert!(log.contains("'absent' is used but not defined") && log.contains(":3:"), "{log}");
}

#[test]
fn a_bad_module_is_refused_with_its_reason() {
    let log =
        |declarations: &str, body: &str| refusal(&of_module(tools::kernel("", declarations, body)));
    let doubling = (0..40).map(|n| {
        format!(
            "%t{} = OpTypeStruct %t{n} %t{n}\n %c{0} = OpConstantComposite %t{0} %c{n} %c{n}\n",
            n + 1
        )
    });
    let huge = format!(
        "%t0 = OpTypeStruct %int\n %c0 = OpConstantComposite %t0 %one\n{}",
        String::from_iter(doubling)
    );
    let nesting = (0..300).map(|n| format!("%t{} = OpTypeStruct %t{n}\n", n + 1));
    let cases = [
        (log("", "%result = OpIAdd %int %i %later"), "is used where it is not defined\n  at byte"),
        (log("", "%result = OpIAdd %int %i %id"), "is not valid"),
        (log("", "%result = OpFAdd %int %i %i"), "is not valid"),
        (log("", "%result = OpDPdx %int %i"), "in OpDPdx"),
        (log("%pipe = OpTypePipe ReadOnly", ""), "does not support\n  at byte"),
        (log(&huge, "%result = OpCopyObject %t40 %c40"), "expand to too much"),
        (
            log(&format!("%t0 = OpTypeStruct %int\n{}", String::from_iter(nesting)), ""),
            "nest more than 255 deep",
        ),
        (refusal(&of_module(tools::assemble("OpCapability Shader"))), "for a graphics API"),
        (refusal(&of_module(tools::assemble("OpCapability Pipes"))), "the capability Pipes"),
        (
            refusal(&of_module(tools::assemble("OpMemoryModel Physical32 OpenCL"))),
            "compile it for spirv64",
        ),
    ];
    for (log, reason) in cases {
        assert!(log.contains(reason), "{reason}: {log}");
    }
}

/// The reader's own fuzz test stops before LLVM. A crash here would leave no answer.
#[test]
fn the_compiler_answers_whichever_word_is_damaged() {
    let source = "kernel void k(global float4 *x, int n) { for (int i = 0; i < n; i++) x[i].yx = sqrt(x[n].zw); }";
    let (good, mut random) = (compile(source, &["-O1"]), fastrand::Rng::with_seed(1));
    let mut refused = 0;
    for _ in 0..60 {
        let mut module = good.clone();
        module[4 * random.usize(good.len() / 8..good.len() / 4)] = random.u8(1..40);
        let response = send(&of_module(module));
        assert_eq!(
            response.binary.is_none(),
            response.log.starts_with("error: "),
            "{}",
            response.log
        );
        refused += usize::from(response.binary.is_none());
    }
    assert!((10..60).contains(&refused), "{refused}");
}
