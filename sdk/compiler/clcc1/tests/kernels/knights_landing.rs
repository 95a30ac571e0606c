//! Code for Knights Landing is disassembled, and assembled again for that chip's extensions alone.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use crate::support::{request, send};
use coprthr_abi::binary::ProgramBinary;
use coprthr_abi::request::Request;
use coprthr_abi::target::{Simd, Target};
use std::path::Path;
use std::process::Command;

/// AVX-512 ER and PF are left out too, so that the tests can run this level on later CPUs.
const EXTENSIONS: &str =
    "-march=generic64+sse4.2+avx2+fma+f16c+bmi+bmi2+lzcnt+popcnt+movbe+avx512f+avx512cd";

/// What tempts a compiler to use BW and DQ.
const SMALL_AND_LARGE_TYPES: &str = "
    kernel void bytes(global uchar *p, global short *q, int n) { int i = get_global_id(0); if (i < n && p[i] > 3) { p[i] += q[i] >> 2; q[i] *= p[i]; } }
    kernel void longs(global long *p, global double *q) { int i = get_global_id(0); p[i] = p[i] * p[i] + (long)q[i]; q[i] = -fabs((double)p[i]) + exp(q[i]); }";

/// The kernels' instructions, one a line.
fn disassemble(source: &str, simd: Simd, folder: &Path) -> String {
    let targets = vec![Target { simd, ..Target::host() }];
    let response = send(&Request { targets, ..request(source) });
    let Some(ProgramBinary::Executable(images)) = response.binary else {
        panic!("{}", response.log)
    };
    let code = images[0]
        .kernels
        .iter()
        .flat_map(|kernel| &images[0].code[kernel.entry as usize..][..kernel.code_bytes as usize]);
    std::fs::write(folder.join("code"), Vec::from_iter(code.copied())).unwrap();
    let options = "-D -b binary -m i386:x86-64 --no-show-raw-insn code".split(' ');
    let listing = Command::new("objdump").args(options).current_dir(folder).output().unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let instructions = listing.lines().filter_map(|line| Some(line.split_once(":\t")?.1));
    // Padding is printed with prefixes that the assembler does not take back.
    instructions.filter(|line| !line.contains("nop")).map(|line| format!("{line}\n")).collect()
}

/// The assembler's complaints.
fn refused(instructions: &str, folder: &Path) -> Option<String> {
    std::fs::write(folder.join("code.s"), instructions).unwrap();
    let output =
        Command::new("as").args([EXTENSIONS, "code.s"]).current_dir(folder).output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn its_code_uses_zmm_registers_and_nothing_that_the_chip_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let benchmark = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../bench/kernels");
    let mut files: Vec<_> =
        benchmark.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let step = if std::env::var_os("COPRTHR_TEST_ALL").is_some() { 1 } else { 4 };
    let sources = files.iter().step_by(step).map(|file| std::fs::read_to_string(file).unwrap());
    let sources = Vec::from_iter(sources.chain([SMALL_AND_LARGE_TYPES.into()]));
    let mut with_zmm = 0;
    for source in &sources {
        let instructions = disassemble(source, Simd::KnightsLanding, folder.path());
        assert_eq!(refused(&instructions, folder.path()), None, "{source}");
        with_zmm += usize::from(instructions.contains("%zmm"));
    }
    assert!(with_zmm * 4 >= sources.len() * 3, "only {with_zmm} of {} use zmm", sources.len());
}

#[test]
fn the_same_check_refuses_code_for_later_avx512_chips() {
    let folder = tempfile::tempdir().unwrap();
    let instructions = disassemble(SMALL_AND_LARGE_TYPES, Simd::Avx512, folder.path());
    assert!(refused(&instructions, folder.path()).unwrap().contains("vpmullq"));
    for needs_vl_dq_bw in
        ["vaddps %ymm17,%ymm1,%ymm2", "kmovb %k1,%eax", "vpaddb %zmm0,%zmm1,%zmm2"]
    {
        assert!(
            refused(&format!("{needs_vl_dq_bw}\n"), folder.path()).is_some(),
            "{needs_vl_dq_bw}"
        );
    }
}
