//! Remarks name source lines if the build has line tables, and the code is the same either way.

use crate::support::{avx2, request, send};
use coprthr_abi::binary::{KernelImage, ProgramBinary};
use coprthr_abi::request::{Dialect, LINE_TABLES_FLAG, Request};
use coprthr_random_kernels::Case;

fn image(source: &str, dialect: Dialect, flags: &[&str]) -> KernelImage {
    let mut request = Request { targets: vec![avx2()], ..request(source) };
    request.options.dialect = dialect;
    request.options.clang_flags.extend(flags.iter().map(|flag| flag.to_string()));
    let response = send(&request);
    let Some(ProgramBinary::Executable(mut images)) = response.binary else {
        panic!("{}", response.log)
    };
    images.remove(0)
}

fn remarks(source: &str, dialect: Dialect) -> Vec<String> {
    image(source, dialect, &[LINE_TABLES_FLAG]).kernels.remove(0).info.remarks
}

#[test]
fn accesses_and_barriers_are_named_through_inlining_and_built_ins() {
    let source = "#line 20 \"util.h\"
        float pick(global float *p, int at) { return p[at]; }
        #line 1 \"k.cl\"
        kernel void k(global float *out, global float *in, global int *at) {
            int i = get_global_id(0);
            int from = at[i];
            float x = pick(in, from) + in[i];
            barrier(CLK_GLOBAL_MEM_FENCE);
            vstore2((float2)(x * x, exp(x)), i, out);
        }";
    let remarks = remarks(source, Dialect::Detect);
    assert!(remarks[0].contains("2 consecutive loads (k.cl:3, 4)"), "{remarks:?}");
    assert!(remarks[0].contains("1 gather (util.h:20)"), "{remarks:?}");
    assert!(remarks[1].starts_with("after barrier 1 (k.cl:5): width"), "{remarks:?}");
    assert!(remarks[1].contains("1 strided store (k.cl:6)"), "{remarks:?}");
    let plain = image(source, Dialect::Detect, &[]).kernels.remove(0).info.remarks;
    assert!(plain[0].contains("1 gather") && !plain.concat().contains('('), "{plain:?}");
}

#[test]
fn what_keeps_a_region_scalar_is_named() {
    let cases = [
        (Dialect::Detect, "atomic_inc(p + get_global_id(0));", "so vectors would be slower"),
        (Dialect::Detect, "while (atomic_xchg(p, 1));", "could hang in lock-step"),
        (Dialect::PlainC, "int getpid(void); *p = getpid();", "may block"),
        (Dialect::PlainC, "while (!*p);", "may block"),
    ];
    for (dialect, statement, reason) in cases {
        let source = format!("kernel void k(global int *p)\n{{\n{statement}\n}}");
        let remark = remarks(&source, dialect).remove(0);
        assert!(remark.ends_with(&format!("{reason} (test.cl:3)")), "{statement}: {remark}");
    }
}

#[test]
fn line_tables_change_no_code() {
    let benchmark = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../bench/kernels");
    let mut files = Vec::from_iter(benchmark.read_dir().unwrap().map(|file| file.unwrap().path()));
    files.sort();
    let (step, seeds) = if coprthr_random_kernels::is_thorough() { (1, 60) } else { (4, 4) };
    let written = files.iter().step_by(step).map(|file| std::fs::read_to_string(file).unwrap());
    for source in written.chain((0..seeds).map(|seed| Case::new(seed).source)) {
        let [plain, with_lines] = [&[][..], &[LINE_TABLES_FLAG]].map(|flags| {
            let mut image = image(&source, Dialect::Detect, flags);
            image.kernels.iter_mut().for_each(|kernel| kernel.info.remarks.clear());
            image
        });
        assert!(plain == with_lines, "{source}");
    }
}
