//! Seeded random kernels, and what they must compute on any device. Those with odd seeds have
//! barriers. `COPRTHR_TEST_SEEDS=100..200` tries other seeds.

mod device;
mod evaluate;
mod generate;
mod syntax;

pub use device::check_on;
pub use evaluate::Memory;

/// One below, at and above each vector width; primes; single columns.
pub const LOCAL_SIZES: [[usize; 2]; 13] = [
    [1, 1],
    [3, 1],
    [5, 2],
    [7, 3],
    [9, 1],
    [15, 1],
    [16, 2],
    [17, 1],
    [1, 6],
    [37, 1],
    [64, 1],
    [97, 2],
    [131, 1],
];

/// `kernel void test(global uint *out, global uint *in, global uint *counters, local uint *board,
/// uint argument)`, where the board has a word for each work-item.
pub struct Case {
    pub source: String,
    pub input: Vec<u32>,
    kernel: syntax::Kernel,
    rng: fastrand::Rng,
}

pub struct Run {
    pub range: Range,
    pub argument: u32,
    /// What becomes of [`Memory::new`].
    pub expected: Memory,
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub offset: [usize; 3],
}

/// The first `usual` seeds, or the first `thorough` in the slow tier.
pub fn seeds(usual: u64, thorough: u64) -> std::ops::Range<u64> {
    let Ok(chosen) = std::env::var("COPRTHR_TEST_SEEDS") else {
        return 0..if std::env::var_os("COPRTHR_TEST_ALL").is_some() { thorough } else { usual };
    };
    let (first, end) = chosen.split_once("..").expect("seeds are a range, such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let (kernel, mut rng) = (generate::kernel(seed), fastrand::Rng::with_seed(seed));
        let input = (0..2 * syntax::REACH).map(|_| rng.u32(..)).collect();
        Self { source: kernel.to_string(), input, kernel, rng }
    }

    pub fn run(&mut self, [width, height]: [usize; 2]) -> Run {
        let groups = (200 / width).min(4);
        let range = Range {
            global: [width * groups, height * 2, 1],
            local: [width, height, 1],
            offset: [self.rng.usize(..3) * 25, self.rng.usize(..2), 0],
        };
        let argument = self.rng.u32(..100);
        let expected = evaluate::evaluate(&self.kernel, range, &self.input, argument);
        Run { range, argument, expected }
    }
}
