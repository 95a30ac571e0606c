//! Rows that run other programs: clpeak, CLBlast, and a C program that uses STDCL.

use crate::cases::algebra::product;
use crate::driver::Driver;
use crate::job::{check, within};
use crate::measure::{Sampler, median_time};
use crate::session::Session;
use anyhow::{Context, Result, ensure};
use opencl_sys::{cl_command_queue, cl_event, cl_mem};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const STDCL_ROW: &str = "stdcl_launch";

/// clpeak measures every width in one long run, so its output is kept for the other rows.
pub fn clpeak(width: &str) -> Result<f64> {
    let kept = PathBuf::from(std::env::var_os("XDG_CACHE_HOME").context("there is no cache")?)
        .join("clpeak.txt");
    if !kept.exists() {
        std::fs::write(&kept, output_of(Command::new("clpeak").arg("--compute-sp"))?)?;
    }
    let text = std::fs::read_to_string(kept)?;
    let figure =
        text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == width);
    Ok(figure.context("clpeak gave no figure")?.1.trim().parse::<f64>()?.recip())
}

pub fn clblast_gemm() -> Result<Sampler> {
    #[rustfmt::skip]
    type Sgemm = unsafe extern "C" fn(
        i32, i32, i32, usize, usize, usize, f32, cl_mem, usize, usize, cl_mem, usize, usize,
        f32, cl_mem, usize, usize, *mut cl_command_queue, *mut cl_event,
    ) -> i32;
    const ROW_MAJOR: i32 = 101;
    const AS_IT_IS: i32 = 111;

    // SAFETY: this is CLBlast's C interface, and the library is never unloaded.
    let sgemm: Sgemm = unsafe {
        let library =
            libloading::Library::new("libclblast.so.1").context("CLBlast is not installed")?;
        *Box::leak(Box::new(library)).get(b"CLBlastSgemm")?
    };
    let (session, n, mut random) = (Session::open()?, 1024, fastrand::Rng::with_seed(1));
    let [a, b, c] = [(); 3].map(|()| (0..n * n).map(|_| random.f32()).collect::<Vec<_>>());
    let (left, right, result) = (session.buffer(&a)?, session.buffer(&b)?, session.buffer(&c)?);
    let run = move |session: &Session| {
        let ([a, b, c], mut queue, event) = (
            [left, right, result].map(|buffer| buffer.memory.raw()),
            session.queue.raw(),
            std::ptr::null_mut(),
        );
        // SAFETY: the three buffers are square matrices of this size.
        let code = unsafe {
            sgemm(
                ROW_MAJOR, AS_IT_IS, AS_IT_IS, n, n, n, 1.0, a, 0, n, b, 0, n, 0.0, c, 0, n,
                &mut queue, event,
            )
        };
        ensure!(code == 0, "CLBlastSgemm returned {code}");
        session.finish()
    };
    run(&session)?;
    check(&session.read(result)?, within(1e-4), |index| product(&a, &b, n, index) as f32)?;
    Ok(Box::new(move || median_time(|| run(&session))))
}

/// The seconds of a launch through STDCL, and through OpenCL itself.
pub fn stdcl_launch(sdk: &Path, driver: &Driver) -> Result<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    let (source, program) = (folder.path().join("launch.c"), folder.path().join("launch"));
    std::fs::write(&source, include_str!("../stdcl_launch.c"))?;
    let mut compiler = Command::new(std::env::var_os("CC").unwrap_or_else(|| "cc".into()));
    compiler.arg("-O2").arg(&source).arg("-o").arg(&program).arg("-I").arg(sdk.join("include"));
    output_of(compiler.arg("-L").arg(sdk.join("lib")).args(["-lstdcl", "-locl"]))?;
    let figures = output_of(driver.command(&program).env("LD_LIBRARY_PATH", sdk.join("lib")))?;
    let (stdcl, opencl) = figures.trim().split_once(' ').context("the program gave no figures")?;
    Ok((stdcl.parse()?, opencl.parse()?))
}

pub fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(
        output.status.success(),
        "{name} failed ({}): {}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
