//! Kernels whose work-items work together: through barriers, atomics or a series of launches.

use crate::args;
use crate::job::{EXACT, Job, within};
use crate::session::Arg;
use anyhow::Result;

const GROUP: usize = 256;

pub fn nbody(job: &mut Job) -> Result<()> {
    let (n, softening) = (4096, 0.01f32);
    let (bodies, out) = (job.floats(4 * n, 0.0..1.0), job.output::<[f32; 4]>(n)?);
    job.launch(
        "nbody",
        &[n],
        &[128],
        args![out, job.input(&bodies)?, Arg::Local(128 * 16), n, softening],
    )?;
    let bodies = bodies.as_chunks::<4>().0;
    job.expect(out, within(1e-2), |i| {
        let pull = |other: &[f32; 4]| {
            let d = [0, 1, 2].map(|axis| other[axis] - bodies[i / 4][axis]);
            let squared = d.iter().map(|d| d * d).sum::<f32>() + softening;
            other[3] * d.get(i % 4).unwrap_or(&0.0) / (squared * squared.sqrt())
        };
        bodies.iter().map(pull).sum::<f32>()
    })
}

pub fn reduction(job: &mut Job) -> Result<()> {
    let n = 1 << 22;
    let (a, sums) = (job.floats(n, 0.0..1.0), job.output::<f32>(n / GROUP)?);
    job.launch("reduce", &[n], &[GROUP], args![sums, job.input(&a)?, Arg::Local(4 * GROUP)])?;
    job.expect(sums, within(1e-5), |group| a[group * GROUP..][..GROUP].iter().sum::<f32>())
}

pub fn scan(job: &mut Job) -> Result<()> {
    let n = 1 << 21;
    let (a, out) = (job.integers(n, 0..1000), job.output::<u32>(n)?);
    job.launch("scan", &[n], &[GROUP], args![out, job.input(&a)?])?;
    job.expect(out, EXACT, |i| a[i / GROUP * GROUP..=i].iter().sum::<u32>())
}

pub fn bitonic(job: &mut Job) -> Result<()> {
    let levels = 17;
    let (mut a, keys) = (job.integers(1 << levels, 0..u32::MAX), job.output::<u32>(1 << levels)?);
    job.launch("copy", &[a.len()], &[], args![keys, job.input(&a)?])?;
    for level in 1..=levels {
        for step in (0..level).rev() {
            job.launch(
                "sort_step",
                &[a.len() / 2],
                &[GROUP],
                args![keys, 1usize << level, 1usize << step],
            )?;
        }
    }
    a.sort_unstable();
    job.expect(keys, EXACT, |i| a[i])
}

pub fn histogram(job: &mut Job) -> Result<()> {
    let (n, per_item) = (1 << 22, 64usize);
    let (data, counts) = (job.bytes(n), job.output::<u32>(256)?);
    job.launch("clear", &[256], &[], args![counts])?;
    job.launch("histogram", &[n / per_item], &[GROUP], args![counts, job.input(&data)?, per_item])?;
    let expected = tally(256, data.iter().map(|&byte| byte.into()));
    job.expect(counts, EXACT, |bin| expected[bin])
}

pub fn global_atomics(job: &mut Job) -> Result<()> {
    let (n, bins) = (1 << 20, 1 << 16);
    let (keys, counts) = (job.integers(n, 0..bins as u32), job.output::<u32>(bins)?);
    job.launch("clear", &[bins], &[], args![counts])?;
    job.launch("count", &[n], &[], args![counts, job.input(&keys)?])?;
    let expected = tally(bins, keys.iter().map(|&key| key as usize));
    job.expect(counts, EXACT, |bin| expected[bin])
}

fn tally(bins: usize, keys: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    keys.for_each(|key| counts[key] += 1);
    counts
}
