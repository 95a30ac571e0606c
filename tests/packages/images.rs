//! A kernel image that is made here loads and runs on other systems, with only the loader.

use crate::support::{Succeed, Tier, kept, user_command, workspace};
use crate::wine::Wine;
use coprthr_abi::request::{Action, REQUEST, RESPONSE, Request, Response, Source};
use coprthr_abi::target::{Arch, System, Target};
use std::path::PathBuf;

/// Has a constant table, a barrier, a divergent loop, and division, which Armv7 imports.
const KERNEL: &str = "
constant float weights[4] = {0.5f, 1.5f, 2.5f, 3.5f};
kernel void f(global float* out) {
    local int ids[19];
    int lane = get_local_id(0);
    ids[lane] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    int other = ids[18 - lane];
    float sum = 0;
    for (int k = 0; k < other % 7; k++)
        sum += weights[k & 3];
    out[get_global_id(0)] = floor(sum) + 1000 / (other + 1);
}";

fn expected() -> String {
    let result = |item: usize| {
        let other = item / 19 * 19 + 18 - item % 19;
        let sum = (0..other % 7).fold(0.0, |sum, k| sum + (k & 3) as f32 + 0.5);
        f32::floor(sum) + (1000 / (other + 1)) as f32
    };
    format!("{:?}", (0..38).map(result).collect::<Vec<_>>())
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn an_armv7_image_runs_under_qemu() {
    let tier = Tier::enter("image-armv7");
    let runner =
        runner(&tier, "parallella", "armv7-unknown-linux-gnueabihf", "arm-linux-gnueabihf-gcc");
    let mut qemu = user_command("qemu-arm");
    qemu.args(["-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf"]).arg(runner);
    assert_eq!(qemu.arg(binary(&tier, Arch::Armv7, System::Linux)).text().trim(), expected());
}

#[test]
#[ignore = "needs installed-sdk, slow-tier"]
fn a_windows_image_runs_under_wine() {
    let tier = Tier::enter("image-windows");
    let runner = runner(&tier, "windows", "x86_64-pc-windows-gnu", "x86_64-w64-mingw32-gcc");
    let wine = Wine::start(&tier.scratch);
    let binary = binary(&tier, Arch::X86_64, System::Windows);
    assert_eq!(wine.command(runner.with_extension("exe")).arg(binary).text().trim(), expected());
}

fn runner(tier: &Tier, profile: &str, triple: &str, linker: &str) -> PathBuf {
    let plan = tier.configure(profile);
    let sysroot = plan["tools"]["rust_sysroot"].as_str().map(|root| format!("--sysroot={root}"));
    let flags: Vec<String> = sysroot.into_iter().chain([format!("-Clinker={linker}")]).collect();
    let mut cargo = user_command(env!("CARGO"));
    cargo.current_dir(workspace()).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.args(["build", "--package", "coprthr-image-runner", "--target", triple]);
    cargo.arg("--target-dir").arg(kept("../..")).text();
    kept("../..").join(triple).join("debug/coprthr-image-runner")
}

fn binary(tier: &Tier, arch: Arch, system: System) -> PathBuf {
    let request = Request {
        action: Action::Build(Source { name: "f.cl".into(), text: KERNEL.into() }),
        options: Default::default(),
        tuning: Default::default(),
        targets: Target { arch, system, simd: arch.simd_levels()[0] }.all_levels().collect(),
    };
    let file = tier.scratch.join("binary");
    std::fs::write(&file, REQUEST.encode(&request)).unwrap();
    let mut clcc1 = user_command(tier.sdk.join("bin/clcc1"));
    let output = clcc1.stdin(std::fs::File::open(&file).unwrap()).output().unwrap();
    let response: Response =
        RESPONSE.decode(&output.stdout).unwrap_or_else(|error| panic!("{error}: {output:?}"));
    std::fs::write(&file, response.binary.expect(&response.log).to_bytes()).unwrap();
    file
}
