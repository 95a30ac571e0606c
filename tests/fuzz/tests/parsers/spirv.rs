//! SPIR-V modules, as the runtime specialises them and the compiler reads them.

use coprthr_abi::spirv::Module;
use coprthr_fuzz::Campaign;
use coprthr_spirv::{Settings, translate};
use coprthr_spirv_tools::{compile, kernel};

const BUILT_INS: &str = "
    struct pair { int a[3]; float2 b; };
    constant struct pair table[] = {{{1, 2, 3}, (float2)(4, 5)}};
    kernel __attribute__((reqd_work_group_size(4, 1, 1)))
    void k(global int *out, local float *shared, read_only image2d_t image, struct pair pair) {
        int i = get_global_id(0);
        const sampler_t sampler = CLK_FILTER_NEAREST;
        switch (out[i]) {
        case 1: out[i] = read_imagei(image, sampler, (int2)i).x + table[0].a[i]; break;
        case 7: atomic_add(out, work_group_reduce_max(pair.a[i])); break;
        default: vstore2(fract(pair.b, (local float2 *)shared).yx, i, shared);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        printf(\"%d\", sub_group_broadcast(convert_int_sat_rtp(shared[i]), 1));
    }";

const CONSTANTS: &str = "
    %length = OpSpecConstant %int 2
    %flag = OpSpecConstantTrue %bool
    %longer = OpSpecConstantOp %int IAdd %length %one
    %row = OpTypeArray %int %longer
    %rows = OpTypeStruct %row %int2
    %nothing = OpConstantNull %rows
    %some = OpSpecConstantOp %rows CompositeInsert %seven %nothing 0 1
    %chosen = OpSpecConstantOp %rows Select %flag %some %nothing";

/// Pads the last word, and cuts the instruction that runs over the end, so that damage gets further.
fn repair(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let mut start = 20;
    while start < bytes.len() {
        let words = usize::from(u16::from_le_bytes([bytes[start + 2], bytes[start + 3]]));
        let words = words.clamp(1, (bytes.len() - start) / 4);
        bytes[start + 2..start + 4].copy_from_slice(&(words as u16).to_le_bytes());
        start += 4 * words;
    }
}

#[test]
fn modules() {
    let ids = "OpDecorate %length SpecId 1\n OpDecorate %flag SpecId 2";
    let seeds = [
        kernel(ids, CONSTANTS, "%result = OpCompositeExtract %int %chosen 0 1"),
        compile(BUILT_INS, &["-cl-std=CL2.0", "-O1"]),
        compile(BUILT_INS, &["-cl-std=CL2.0", "-O1", "-gline-tables-only"]),
    ];
    Campaign { repair, ..Campaign::of(seeds) }.run(bolero::check!(), |input| {
        let Ok(mut module) = Module::read(input) else { return false };
        let names = module.kernel_names();
        for id in 0..3 {
            let value = vec![3; module.constant_bytes(id).unwrap_or(0).min(1)];
            module.specialise(id, &value);
            module.specialise(id, &[4, 0, 0, 0]);
        }
        let specialised = module.to_bytes();
        assert_eq!(Module::read(&specialised).unwrap().kernel_names(), names);
        let settings =
            Settings { pointer_bytes: 8, is_whole_program: true, keeps_lines: true, options: &[] };
        let Ok(text) = translate(&specialised, settings) else { return false };
        // No name or string of the module may end a line of the assembly.
        assert!(text.is_ascii() && !text.contains(['\0', '\r']));
        assert_eq!(
            text.lines().filter(|line| line.starts_with("define spir_kernel")).count(),
            names.len()
        );
        true
    });
}
