//! Kernels that are bound by arithmetic: maths functions and integer mixing.

use crate::args;
use crate::job::{EXACT, Job, within};
use anyhow::Result;
use std::f64::consts::TAU;

pub fn black_scholes(job: &mut Job) -> Result<()> {
    let (n, rate, volatility) = (1 << 20, 0.02f32, 0.3f32);
    let (price, strike, years) =
        (job.floats(n, 5.0..30.0), job.floats(n, 1.0..100.0), job.floats(n, 0.25..10.0));
    let call = job.output::<f32>(n)?;
    job.launch(
        "call_price",
        &[n],
        &[128],
        args![call, job.input(&price)?, job.input(&strike)?, job.input(&years)?, rate, volatility],
    )?;
    let normal = |d: f64| {
        let k = 1.0 / (1.0 + 0.2316419 * d.abs());
        let series = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153]
            .iter()
            .fold(0.0, |sum, term| (sum + term) * k);
        let tail = (-0.5 * d * d).exp() * series / TAU.sqrt();
        if d > 0.0 { 1.0 - tail } else { tail }
    };
    job.expect(call, within(1e-4), |i| {
        let [s, x, t, rate, volatility] =
            [price[i], strike[i], years[i], rate, volatility].map(f64::from);
        let spread = volatility * t.sqrt();
        let d1 = ((s / x).ln() + (rate + 0.5 * volatility * volatility) * t) / spread;
        (s * normal(d1) - x * (-rate * t).exp() * normal(d1 - spread)) as f32
    })
}

pub fn dft(job: &mut Job) -> Result<()> {
    let n = 1024;
    let (a, out) = (job.floats(2 * n, -1.0..1.0), job.output::<[f32; 2]>(n)?);
    job.launch("dft", &[n], &[64], args![out, job.input(&a)?, n])?;
    job.expect(out, within(1e-3), |i| {
        let term = |t: usize| {
            let (sin, cos) = (-TAU * (i / 2 * t % n) as f64 / n as f64).sin_cos();
            let (x, y) = (f64::from(a[2 * t]), f64::from(a[2 * t + 1]));
            [x * cos - y * sin, x * sin + y * cos][i % 2]
        };
        (0..n).map(term).sum::<f64>() as f32
    })
}

pub fn activation(job: &mut Job) -> Result<()> {
    let n = 1 << 20;
    let (a, out) = (job.floats(n, -4.0..4.0), job.output::<f32>(n)?);
    job.launch("activation", &[n], &[], args![out, job.input(&a)?, 2.2f32])?;
    job.expect(out, within(1e-4), |i| {
        let gelu = 0.5 * a[i] * (1.0 + (0.7978846 * (a[i] + 0.044715 * a[i].powi(3))).tanh());
        (gelu.abs() + 1.0).powf(2.2)
    })
}

pub fn potential_double(job: &mut Job) -> Result<()> {
    let (n, count, step) = (8192, 256usize, 1.0f64 / 2048.0);
    let charges: Vec<f64> = job.floats(4 * count, 0.1..4.0).into_iter().map(f64::from).collect();
    let out = job.output::<f64>(n)?;
    job.launch("potential", &[n], &[64], args![out, job.input(&charges)?, count, step])?;
    job.expect(out, within(1e-12), |i| {
        let term = |&[x, y, z, charge]: &[f64; 4]| {
            let r = ((x - i as f64 * step).powi(2) + y * y + z * z).sqrt();
            charge * (-r).exp() / r
        };
        charges.as_chunks().0.iter().map(term).sum::<f64>()
    })
}

pub fn hash(job: &mut Job) -> Result<()> {
    let (n, seed, rounds) = (1 << 19, 12345usize, 64usize);
    let out = job.output::<u32>(n)?;
    job.launch("mix_words", &[n], &[256], args![out, seed, rounds])?;
    job.expect(out, EXACT, |i| {
        let (mut a, mut b, mut c, mut d) =
            (i as u32, seed as u32, !(i as u32), (i as u32).wrapping_mul(0x9e37_79b9));
        for (first, second) in [(16, 12), (8, 7)].repeat(rounds) {
            a = a.wrapping_add(b);
            d = (d ^ a).rotate_left(first);
            c = c.wrapping_add(d);
            b = (b ^ c).rotate_left(second);
        }
        a ^ b ^ c ^ d
    })
}

pub fn monte_carlo(job: &mut Job) -> Result<()> {
    let (n, samples) = (1 << 15, 512usize);
    let hits = job.output::<u32>(n)?;
    job.launch("monte_carlo", &[n], &[], args![hits, samples])?;
    job.expect(hits, EXACT, |i| {
        let next = |state: &u64| {
            Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407))
        };
        let states =
            std::iter::successors(next(&(i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)), next);
        states
            .take(samples)
            .filter(|state| (state >> 49).pow(2) + (state >> 34 & 0x7fff).pow(2) < 1 << 30)
            .count() as u32
    })
}

/// A kernel of `steps` statements, each with a branch, to show how compile time grows.
pub fn long_source(steps: u32) -> String {
    let step = |k: u32| {
        format!(
            "    if (x & {}u) x = x * {}u + in[{k}]; else x ^= x >> {};\n",
            1 << (k % 7),
            2 * k + 3,
            1 + k % 13
        )
    };
    let body: String = (0..steps).map(step).collect();
    format!(
        "kernel void chain(global uint* out, global const uint* in)\n{{\n    uint x = get_global_id(0);\n{body}    out[get_global_id(0)] = x;\n}}\n"
    )
}

pub fn long<const STEPS: u32>(job: &mut Job) -> Result<()> {
    let (a, out) = (job.integers(STEPS as usize, 0..u32::MAX), job.output::<u32>(256)?);
    job.launch("chain", &[256], &[64], args![out, job.input(&a)?])?;
    let step = |x: u32, k: u32| match x & 1 << (k % 7) {
        0 => x ^ x >> (1 + k % 13),
        _ => x.wrapping_mul(2 * k + 3).wrapping_add(a[k as usize]),
    };
    job.expect(out, EXACT, |i| (0..STEPS).fold(i as u32, step))
}
