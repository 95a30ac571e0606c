//! Seeded random kernels, and what they must compute on any device. The reference is an evaluator
//! of their syntax trees, so it shares nothing with a compiler. Those with odd seeds have barriers.
//! `COPRTHR_TEST_SEEDS=100..200` tries other seeds.

mod arithmetic;
mod device;
mod evaluate;
mod features;
mod generate;
mod jumps;
mod memory;
mod print;
mod seeds;
mod syntax;
#[cfg(test)]
mod tests;
mod types;

pub use device::check_on;
pub use features::{Feature, Features};
pub use memory::Memory;
pub use seeds::{USUAL_SEEDS, check_each, is_thorough, seeds};

/// One below, at and above each vector width; primes; single columns; boxes.
pub const LOCAL_SIZES: [[usize; 3]; 16] = [
    [1, 1, 1],
    [3, 1, 1],
    [5, 2, 1],
    [7, 3, 1],
    [9, 1, 1],
    [15, 1, 1],
    [16, 2, 1],
    [17, 1, 1],
    [1, 6, 1],
    [37, 1, 1],
    [64, 1, 1],
    [97, 2, 1],
    [131, 1, 1],
    [2, 3, 4],
    [8, 2, 2],
    [1, 1, 5],
];

/// The kernel is called `test`. It takes [`Memory::buffers`], local memory and a `uint`.
pub struct Case {
    pub source: String,
    kernel: syntax::Kernel,
    seed: u64,
}

pub struct Run<'a> {
    pub range: Range,
    pub local_bytes: usize,
    pub argument: u32,
    pub initial: Memory,
    pub features: Features,
    expected: Memory,
    kernel: &'a syntax::Kernel,
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub offset: [usize; 3],
}

impl Range {
    fn groups(&self) -> [usize; 3] {
        [0, 1, 2].map(|dim| self.global[dim] / self.local[dim])
    }

    fn dimensions(&self) -> usize {
        1 + (1..3).rfind(|&dim| self.global[dim] > 1 || self.offset[dim] > 0).unwrap_or(0)
    }
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let kernel = generate::kernel(seed);
        Self { source: kernel.to_string(), kernel, seed }
    }

    pub fn run(&self, local: [usize; 3]) -> Run<'_> {
        let mixed = local.iter().fold(self.seed, |mixed, &size| mixed.rotate_left(8) ^ size as u64);
        let mut rng = fastrand::Rng::with_seed(mixed);
        let dimensions = rng.usize(1..=3);
        let mut range = Range { global: local, local, offset: [rng.usize(..3) * 25, 0, 0] };
        range.global[0] *= (200 / local[0]).min(4);
        for dim in 1..dimensions {
            range.global[dim] *= 2;
            range.offset[dim] = rng.usize(..4);
        }
        let (kernel, argument) = (&self.kernel, rng.u32(..100));
        let initial = Memory::new(kernel, range, &mut rng);
        let mut expected = initial.clone();
        let features =
            evaluate::evaluate(kernel, range, argument, &mut expected, evaluate::Order::Forwards);
        expected.clear_padding(&kernel.record);
        let local_bytes = kernel.board.bytes() * local.iter().product::<usize>();
        Run { range, local_bytes, argument, initial, features, expected, kernel }
    }
}

impl Run<'_> {
    /// Judges what a launch has made of the initial memory.
    pub fn check(&self, mut actual: Memory) -> Result<(), String> {
        actual.clear_padding(&self.kernel.record);
        actual.first_difference(&self.expected).map_or(Ok(()), |difference| {
            Err(format!("{difference}, with {:?} and n = {}", self.range, self.argument))
        })
    }
}
