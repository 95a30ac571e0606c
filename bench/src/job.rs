//! What a case sets up: buffers, launches, and the results that they must give.

use crate::session::{Arg, Buffer, Launch, Session};
use anyhow::{Result, ensure};
use bytemuck::Pod;
use coprthr_opencl_client::Program;
use std::cell::Cell;
use std::ops::Range;
use std::time::Instant;

/// The reference is computed for about this many results, spread over the whole output.
const CHECKED: usize = 4099;

pub type Case = fn(&mut Job) -> Result<()>;

pub struct Job {
    pub session: Session,
    pub random: fastrand::Rng,
    /// Whether the next run prints an empty line as it starts, and then its seconds.
    pub announces_run: Cell<bool>,
    program: Program,
    launches: Vec<Launch>,
}

/// How close results must be, relative to 1 or to the expected value if that is larger.
#[derive(Clone, Copy)]
pub struct Within {
    pub error: f64,
    /// The share of results that may be further off, where rounding can change a branch.
    pub exceptions: f64,
}

pub const EXACT: Within = within(0.0);

pub const fn within(error: f64) -> Within {
    Within { error, exceptions: 0.0 }
}

/// Builds the argument list of [`Job::launch`].
#[macro_export]
macro_rules! args {
    ($($arg:expr),*) => { &[$($arg.into()),*] };
}

impl Job {
    pub fn new(session: Session, source: &str) -> Result<Self> {
        let program = session.build(source)?;
        Ok(Self {
            session,
            random: fastrand::Rng::with_seed(1),
            announces_run: Cell::new(false),
            program,
            launches: Vec::new(),
        })
    }

    pub fn floats(&mut self, count: usize, range: Range<f32>) -> Vec<f32> {
        (0..count).map(|_| range.start + (range.end - range.start) * self.random.f32()).collect()
    }

    pub fn integers(&mut self, count: usize, range: Range<u32>) -> Vec<u32> {
        (0..count).map(|_| self.random.u32(range.clone())).collect()
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.random.fill(&mut bytes);
        bytes
    }

    pub fn input<T: Pod>(&self, contents: &[T]) -> Result<Buffer> {
        self.session.buffer(contents)
    }

    /// It starts as all ones, so a result that is never written is noticed.
    pub fn output<T: Pod>(&self, count: usize) -> Result<Buffer> {
        self.session.buffer(&vec![0xffu8; count * size_of::<T>()])
    }

    /// Adds a launch to those that are timed. An empty `local` leaves the choice to the driver.
    pub fn launch(
        &mut self,
        kernel: &str,
        global: &[usize],
        local: &[usize],
        args: &[Arg],
    ) -> Result<()> {
        self.launches.push(self.session.prepare(&self.program, kernel, global, local, args)?);
        Ok(())
    }

    pub fn enqueue(&self) -> Result<()> {
        self.launches.iter().try_for_each(|launch| self.session.enqueue(launch))
    }

    pub fn run(&self) -> Result<()> {
        if self.announces_run.take() {
            println!();
            let start = Instant::now();
            return self.run().map(|()| println!("{}", start.elapsed().as_secs_f64()));
        }
        self.enqueue()?;
        self.session.finish()
    }

    /// Runs the launches, and compares `output` with the host's evaluation.
    pub fn expect<T: Pod + Into<f64>>(
        &self,
        output: Buffer,
        within: Within,
        expected: impl Fn(usize) -> T,
    ) -> Result<()> {
        self.run()?;
        check(&self.session.read(output)?, within, expected)
    }
}

pub fn check<T: Pod + Into<f64>>(
    found: &[T],
    within: Within,
    expected: impl Fn(usize) -> T,
) -> Result<()> {
    // An odd stride visits every lane of a vector, and every column of a power-of-two row.
    let spread = (0..found.len()).step_by((found.len() / CHECKED) | 1);
    let indices: Vec<usize> = spread.chain([found.len() - 1]).collect();
    let compared =
        indices.iter().map(|&index| (index, found[index].into(), expected(index).into()));
    let is_close = |found: f64, expected: f64| {
        (found - expected).abs() <= within.error * expected.abs().max(1.0)
    };
    let wrong: Vec<(usize, f64, f64)> =
        compared.filter(|&(_, found, expected)| !is_close(found, expected)).collect();
    if let Some((index, found, expected)) = wrong.first() {
        let (count, checked) = (wrong.len(), indices.len());
        ensure!(
            count as f64 <= within.exceptions * checked as f64,
            "{count} of {checked} checked results are wrong; number {index} is {found}, not {expected}"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_unwritten_result_fails() {
        assert!(check(&[1.0, 2.001], within(1e-3), |i| i as f32 + 1.0).is_ok());
        assert!(check(&[1.0, 2.01], within(1e-3), |i| i as f32 + 1.0).is_err());
        assert!(check(&[1.0, f32::NAN], within(1e-3), |i| i as f32 + 1.0).is_err());
        let mut long = vec![7u32; 100_000];
        long[99_999] = 8;
        assert!(check(&long, EXACT, |_| 7).is_err());
    }
}
