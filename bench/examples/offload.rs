//! Times three loops under `offload!` on the CPU, beside the same loops under rayon.

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;
use std::time::{Duration, Instant};
use stdcl::{Context, Standard, device, offload};

const TURNS: usize = 9;
const TURN_TIME: Duration = Duration::from_millis(150);

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Body {
    x: f32,
    y: f32,
    z: f32,
    mass: f32,
}

#[device]
fn pull(on: &Body, from: &Body) -> (f32, f32, f32) {
    let (dx, dy, dz) = (from.x - on.x, from.y - on.y, from.z - on.z);
    let squared = dx * dx + dy * dy + dz * dz + 0.01;
    let strength = from.mass / (squared * squared.sqrt());
    (strength * dx, strength * dy, strength * dz)
}

#[device]
fn accelerate(velocity: &mut [f32; 3], on: &Body, from: &Body) {
    let (x, y, z) = pull(on, from);
    *velocity = [velocity[0] + x, velocity[1] + y, velocity[2] + z];
}

fn main() -> Result<()> {
    let cpu = Context::standard(Standard::Cpu).context("there is no CPU device")?;
    let values = Vec::from_iter(std::iter::repeat_with(fastrand::f32).take(1 << 22));
    println!("{:<24}{:>12}{:>12}{:>10}", "", "offload!", "rayon", "ratio");
    stencil(cpu, &values)?;
    n_body(cpu, &values)?;
    sum_of_exponentials(cpu, &values)
}

fn stencil(cpu: &Context, x: &[f32]) -> Result<()> {
    let (width, count) = (2048, x.len());
    let on_device = |y: &mut Vec<f32>| {
        offload!(
            cpu,
            for i in width..count - width {
                y[i] = 0.25 * (x[i - width] + x[i - 1] + x[i + 1] + x[i + width]);
            }
        )
    };
    // In rows without bounds checks, so that rustc vectorises it.
    let with_rayon = |y: &mut Vec<f32>| {
        y[width..count - width].par_chunks_mut(width).enumerate().for_each(|(row, out)| {
            let [up, left, right, down] =
                [0, width - 1, width + 1, 2 * width].map(|at| &x[row * width + at..][..out.len()]);
            (0..out.len()).for_each(|i| out[i] = 0.25 * (up[i] + left[i] + right[i] + down[i]));
        })
    };
    compare("stencil", vec![0.0; count], on_device, with_rayon, |a, b| a == b)
}

fn n_body(cpu: &Context, values: &[f32]) -> Result<()> {
    let body = |it: &[f32]| Body { x: it[0], y: it[1], z: it[2], mass: it[3] };
    let bodies = Vec::from_iter(values.chunks(4).take(4096).map(body));
    let on_device = |velocities: &mut Vec<[f32; 3]>| {
        offload!(
            cpu,
            for (velocity, body) in velocities.iter_mut().zip(&bodies) {
                let mut sum = [0.0; 3];
                for other in &bodies {
                    accelerate(&mut sum, body, other);
                }
                *velocity = sum;
            }
        )
    };
    let with_rayon = |velocities: &mut Vec<[f32; 3]>| {
        velocities.par_iter_mut().zip(&bodies).for_each(|(velocity, body)| {
            let mut sum = [0.0; 3];
            bodies.iter().for_each(|other| accelerate(&mut sum, body, other));
            *velocity = sum;
        })
    };
    let agree = |a: &Vec<[f32; 3]>, b: &Vec<[f32; 3]>| {
        a.as_flattened().iter().zip(b.as_flattened()).all(|(a, b)| (a - b).abs() < 0.1)
    };
    compare("n-body step", vec![[0.0; 3]; bodies.len()], on_device, with_rayon, agree)
}

fn sum_of_exponentials(cpu: &Context, x: &[f32]) -> Result<()> {
    let on_device = |sum: &mut f32| {
        *sum = 0.0;
        offload!(
            cpu,
            for value in x {
                *sum += value.exp();
            }
        )
    };
    let with_rayon = |sum: &mut f32| *sum = x.par_iter().map(|value| value.exp()).sum();
    compare("sum of exponentials", 0.0, on_device, with_rayon, |a, b| (a / b - 1.0).abs() < 1e-2)
}

/// The two take turns, and the best turn of each counts.
fn compare<T: Clone>(
    name: &str,
    start: T,
    on_device: impl Fn(&mut T) -> stdcl::Result<()>,
    with_rayon: impl Fn(&mut T),
    agree: impl Fn(&T, &T) -> bool,
) -> Result<()> {
    let (mut ours, mut theirs, mut best) = (start.clone(), start, [f64::INFINITY; 2]);
    for _ in 0..TURNS {
        best[0] = best[0].min(median_time(|| on_device(&mut ours))?);
        best[1] = best[1].min(median_time(|| {
            with_rayon(&mut theirs);
            Ok(())
        })?);
    }
    ensure!(agree(&ours, &theirs), "the results of {name} differ");
    let [ours, theirs] = best.map(|seconds| seconds * 1e3);
    println!("{name:<24}{ours:>9.2} ms{theirs:>9.2} ms{:>9.2}x", theirs / ours);
    Ok(())
}

fn median_time(mut run: impl FnMut() -> stdcl::Result<()>) -> Result<f64> {
    let (mut times, began) = (Vec::new(), Instant::now());
    while began.elapsed() < TURN_TIME {
        let start = Instant::now();
        run()?;
        times.push(start.elapsed());
    }
    times.sort_unstable();
    Ok(times[times.len() / 2].as_secs_f64())
}
