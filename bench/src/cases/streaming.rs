//! Kernels that pass over memory once: streams, stencils and image filters.

use crate::args;
use crate::job::{EXACT, Job, Within, within};
use anyhow::Result;
use half::f16;

const WIDTH: usize = 1920;
const HEIGHT: usize = 1080;

pub fn triad(job: &mut Job) -> Result<()> {
    triad_of(job, 1 << 23)
}

pub fn small_triad(job: &mut Job) -> Result<()> {
    triad_of(job, 1024)
}

fn triad_of(job: &mut Job, n: usize) -> Result<()> {
    let (a, b, out) = (job.floats(n, 0.0..1.0), job.floats(n, 0.0..1.0), job.output::<f32>(n)?);
    job.launch("triad", &[n], &[256], args![out, job.input(&a)?, job.input(&b)?, 3.0f32])?;
    job.expect(out, within(1e-6), |i| a[i] + 3.0 * b[i])
}

pub fn saxpy_strided(job: &mut Job) -> Result<()> {
    let n = 4_000_000;
    let (x, y, out) = (job.floats(n, 0.0..1.0), job.floats(n, 0.0..1.0), job.output::<f32>(n)?);
    job.launch("saxpy", &[1 << 16], &[256], args![out, job.input(&x)?, job.input(&y)?, 2.0f32, n])?;
    job.expect(out, within(1e-6), |i| 2.0 * x[i] + y[i])
}

pub fn polynomial(job: &mut Job) -> Result<()> {
    let n = 100_000usize;
    let (x, out) = (job.floats(n, 0.0..1.0), job.output::<f32>(n)?);
    job.launch("polynomial", &[n.next_multiple_of(64)], &[64], args![out, job.input(&x)?, n])?;
    job.expect(out, within(1e-6), |i| ((0.25 * x[i] + 0.5) * x[i] + 1.0) * x[i] + 2.0)
}

pub fn stencil2d(job: &mut Job) -> Result<()> {
    let n = 2048;
    let (a, out) = (job.floats(n * n, 0.0..1.0), job.output::<f32>(n * n)?);
    job.launch("stencil2d", &[n, n], &[16, 16], args![out, job.input(&a)?, n, n])?;
    let is_inside = |i: usize| [i % n, i / n].iter().all(|at| (1..n - 1).contains(at));
    job.expect(out, within(1e-6), |i| {
        if is_inside(i) { 0.2 * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) } else { a[i] }
    })
}

pub fn stencil3d(job: &mut Job) -> Result<()> {
    let n = 160;
    let (a, out) = (job.floats(n * n * n, 0.0..1.0), job.output::<f32>(n * n * n)?);
    job.launch("stencil3d", &[n; 3], &[], args![out, job.input(&a)?, n])?;
    job.expect(out, within(1e-6), |i| {
        let along = |step: usize| {
            let at = i / step % n;
            (if at > 0 { a[i - step] } else { 0.0 }) + if at < n - 1 { a[i + step] } else { 0.0 }
        };
        (6.0 * a[i] + along(1) + along(n) + along(n * n)) / 12.0
    })
}

pub fn convolution(job: &mut Job) -> Result<()> {
    let (a, weights) = (job.floats(WIDTH * HEIGHT, 0.0..1.0), job.floats(25, 0.0..0.1));
    let out = job.output::<f32>(a.len())?;
    job.launch(
        "convolution",
        &[WIDTH, HEIGHT],
        &[],
        args![out, job.input(&a)?, job.input(&weights)?, 2usize, WIDTH, HEIGHT],
    )?;
    job.expect(out, within(1e-5), |i| {
        neighbours(i, 2).zip(&weights).map(|(at, weight)| weight * a[at]).sum::<f32>()
    })
}

pub fn transpose(job: &mut Job) -> Result<()> {
    let n = 2000;
    let (a, out) = (job.floats(n * n, 0.0..1.0), job.output::<f32>(n * n)?);
    job.launch("transpose", &[n, n], &[16, 16], args![out, job.input(&a)?, n])?;
    job.expect(out, EXACT, |i| a[i % n * n + i / n])
}

pub fn half_loads(job: &mut Job) -> Result<()> {
    let n = 1 << 22;
    let [a, b] = [(); 2].map(|()| {
        job.floats(n, -2.0..2.0).into_iter().map(|x| f16::from_f32(x).to_bits()).collect::<Vec<_>>()
    });
    let out = job.output::<f32>(n)?;
    job.launch("half_loads", &[n], &[], args![out, job.input(&a)?, job.input(&b)?])?;
    job.expect(out, within(1e-6), |i| {
        f16::from_bits(a[i]).to_f32() * f16::from_bits(b[i]).to_f32() + 1.0
    })
}

pub fn blur_rgba(job: &mut Job) -> Result<()> {
    let (a, out) = (job.bytes(4 * WIDTH * HEIGHT), job.output::<u32>(WIDTH * HEIGHT)?);
    job.launch(
        "blur_rgba",
        &[WIDTH, HEIGHT.next_multiple_of(16)],
        &[16, 16],
        args![out, job.input(&a)?, WIDTH, HEIGHT],
    )?;
    job.expect(out, EXACT, |i| {
        (neighbours(i / 4, 1).map(|at| u32::from(a[4 * at + i % 4])).sum::<u32>() / 9) as u8
    })
}

pub fn sepia_rgba(job: &mut Job) -> Result<()> {
    const TONES: [[f32; 4]; 4] = [
        [0.393, 0.769, 0.189, 0.0],
        [0.349, 0.686, 0.168, 0.0],
        [0.272, 0.534, 0.131, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ];
    let (a, out) = (job.bytes(4 * WIDTH * HEIGHT), job.output::<u32>(WIDTH * HEIGHT)?);
    job.launch("sepia_rgba", &[WIDTH * HEIGHT], &[], args![out, job.input(&a)?])?;
    job.expect(out, Within { error: 0.0, exceptions: 0.002 }, |i| {
        TONES[i % 4]
            .iter()
            .zip(&a[i / 4 * 4..])
            .map(|(tone, &channel)| tone * f32::from(channel))
            .sum::<f32>() as u8
    })
}

/// The pixels of a square around one, row by row, clamped to the image.
fn neighbours(pixel: usize, radius: isize) -> impl Iterator<Item = usize> {
    let near = move |at: usize, size: usize| {
        (-radius..=radius).map(move |step| at.saturating_add_signed(step).min(size - 1))
    };
    near(pixel / WIDTH, HEIGHT)
        .flat_map(move |row| near(pixel % WIDTH, WIDTH).map(move |column| row * WIDTH + column))
}
