//! Dense and sparse linear algebra, and clustering.

use crate::args;
use crate::job::{Job, Within, within};
use anyhow::Result;

pub fn sgemm(job: &mut Job) -> Result<()> {
    let n = 512;
    let (a, b, c) =
        (job.floats(n * n, 0.0..1.0), job.floats(n * n, 0.0..1.0), job.output::<f32>(n * n)?);
    job.launch("gemm", &[n, n], &[16, 16], args![c, job.input(&a)?, job.input(&b)?, n])?;
    job.expect(c, within(1e-4), |i| product(&a, &b, n, i) as f32)
}

pub fn dgemm(job: &mut Job) -> Result<()> {
    let n = 400;
    let (a, b, c) =
        (job.floats(n * n, 0.0..1.0), job.floats(n * n, 0.0..1.0), job.output::<f64>(n * n)?);
    let widened = |values: &[f32]| {
        job.input(&values.iter().map(|&value| f64::from(value)).collect::<Vec<_>>())
    };
    job.launch("gemm", &[n, n], &[], args![c, widened(&a)?, widened(&b)?, n])?;
    job.expect(c, within(1e-12), |i| product(&a, &b, n, i))
}

/// One element of the product of two square matrices.
pub fn product(a: &[f32], b: &[f32], n: usize, index: usize) -> f64 {
    (0..n).map(|k| f64::from(a[index / n * n + k]) * f64::from(b[k * n + index % n])).sum()
}

pub fn matvec(job: &mut Job) -> Result<()> {
    let n = 2048;
    let (a, x, y) = (job.floats(n * n, 0.0..1.0), job.floats(n, 0.0..1.0), job.output::<f32>(n)?);
    job.launch("matvec", &[n], &[64], args![y, job.input(&a)?, job.input(&x)?, n])?;
    job.expect(y, within(1e-4), |row| a[row * n..].iter().zip(&x).map(|(a, x)| a * x).sum::<f32>())
}

/// Rows of 1 to 31 elements, in a band around the diagonal.
pub fn spmv(job: &mut Job) -> Result<()> {
    let rows = 200_000usize;
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows as u32 {
        let count = job.random.usize(1..32);
        let mut own = job.integers(count, row.saturating_sub(2000)..(row + 2000).min(rows as u32));
        own.sort_unstable();
        columns.extend(own);
        starts.push(columns.len() as u32);
    }
    let (values, x, y) =
        (job.floats(columns.len(), 0.0..1.0), job.floats(rows, 0.0..1.0), job.output::<f32>(rows)?);
    let args = args![
        y,
        job.input(&starts)?,
        job.input(&columns)?,
        job.input(&values)?,
        job.input(&x)?,
        rows
    ];
    job.launch("spmv", &[rows.next_multiple_of(128)], &[128], args)?;
    job.expect(y, within(1e-5), |row| {
        (starts[row] as usize..starts[row + 1] as usize)
            .map(|k| values[k] * x[columns[k] as usize])
            .sum::<f32>()
    })
}

pub fn kmeans(job: &mut Job) -> Result<()> {
    let (count, clusters, features) = (100_000usize, 32, 16);
    let (points, centres) =
        (job.floats(count * features, 0.0..1.0), job.floats(clusters * features, 0.0..1.0));
    let nearest = job.output::<u32>(count)?;
    let args = args![nearest, job.input(&points)?, job.input(&centres)?, count, clusters, features];
    job.launch("assign", &[count.next_multiple_of(256)], &[256], args)?;
    job.expect(nearest, Within { error: 0.0, exceptions: 0.001 }, |point| {
        let squared = |cluster: usize| {
            (0..features)
                .map(|f| (points[f * count + point] - centres[cluster * features + f]).powi(2))
                .sum::<f32>()
        };
        (0..clusters).min_by(|&a, &b| squared(a).total_cmp(&squared(b))).unwrap_or(0) as u32
    })
}
