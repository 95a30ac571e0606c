//! Kernels whose work-items go different ways, or index private arrays.

use crate::args;
use crate::job::{EXACT, Job, Within};
use anyhow::Result;

pub fn mandelbrot(job: &mut Job) -> Result<()> {
    let (size, limit) = (1024, 256usize);
    let steps = job.output::<u32>(size * size)?;
    job.launch("mandelbrot", &[size, size], &[16, 16], args![steps, size, limit])?;
    job.expect(steps, Within { error: 0.0, exceptions: 0.01 }, |i| {
        let at = |pixel: usize| 3.0 * pixel as f32 / size as f32;
        let (cx, cy) = (at(i % size) - 2.0, at(i / size) - 1.5);
        let orbit = std::iter::successors(Some((0.0f32, 0.0f32)), |(x, y)| {
            Some((x * x - y * y + cx, 2.0 * x * y + cy))
        });
        orbit.take(limit).take_while(|(x, y)| x * x + y * y <= 4.0).count() as u32
    })
}

pub fn collatz(job: &mut Job) -> Result<()> {
    let n = 150_000;
    let steps = job.output::<u32>(n)?;
    job.launch("collatz", &[n], &[], args![steps])?;
    let next = |&n: &u64| Some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    job.expect(steps, EXACT, |i| {
        std::iter::successors(Some(i as u64 + 1), next).take_while(|&n| n != 1).count() as u32
    })
}

pub fn binary_search(job: &mut Job) -> Result<()> {
    let (n, count) = (1 << 18, 100_000usize);
    let (mut sorted, keys) = (job.integers(count, 0..u32::MAX), job.integers(n, 0..u32::MAX));
    sorted.sort_unstable();
    let found = job.output::<u32>(n)?;
    job.launch(
        "lower_bound",
        &[n],
        &[128],
        args![found, job.input(&sorted)?, job.input(&keys)?, count],
    )?;
    job.expect(found, EXACT, |i| sorted.partition_point(|&value| value < keys[i]) as u32)
}

pub fn private_sort(job: &mut Job) -> Result<()> {
    let (n, window) = (1 << 17, 15);
    let (a, out) = (job.floats(n + window, 0.0..1.0), job.output::<f32>(n)?);
    job.launch("median", &[n], &[64], args![out, job.input(&a)?])?;
    job.expect(out, EXACT, |i| {
        *a[i..i + window].to_vec().select_nth_unstable_by(window / 2, f32::total_cmp).1
    })
}

pub fn edit_distance(job: &mut Job) -> Result<()> {
    let (n, length) = (1 << 14, 32usize);
    let [words, query] = [n, 1]
        .map(|count| job.bytes(count * length).iter().map(|byte| byte % 4).collect::<Vec<_>>());
    let out = job.output::<u32>(n)?;
    job.launch(
        "edit_distance",
        &[n],
        &[64],
        args![out, job.input(&words)?, job.input(&query)?, length],
    )?;
    job.expect(out, EXACT, |word| {
        let mut above: Vec<u32> = (0..=length as u32).collect();
        for letter in &words[word * length..][..length] {
            let mut row = vec![above[0] + 1];
            for j in 0..length {
                row.push(
                    (above[j + 1].min(row[j]) + 1).min(above[j] + u32::from(*letter != query[j])),
                );
            }
            above = row;
        }
        above[length]
    })
}
