//! Seeded random kernels, and what they must compute on any device. Those with odd seeds have
//! barriers. `COPRTHR_TEST_SEEDS=100..200` tries other seeds.

mod evaluate;
mod generate;
mod syntax;

pub use evaluate::Memory;

use coprthr_runtime::{
    Arg, Base, Buffer, Contents, Context, Device, HostAddress, Kernel, NdRange, Operation, Place,
    Program, Result,
};
use std::sync::Arc;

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

/// Builds one kernel on the device and runs it at each local size that fits. Panics if it is wrong.
pub fn check_on(device: &Arc<dyn Device>, seed: u64, local_sizes: &[[usize; 2]]) {
    let mut case = Case::new(seed);
    let program = Program::from_source(vec![device.clone()], case.source.clone().into());
    program.build(&[0], "").unwrap_or_else(|error| panic!("seed {seed} does not build: {error}"));
    let kernel = Kernel::new(&program, "test").unwrap();
    let most = kernel.max_group_items(device).unwrap();
    let fitting = Vec::from_iter(local_sizes.iter().filter(|[x, y]| x * y <= most));
    assert!(!fitting.is_empty(), "seed {seed} fits groups of only {most}");
    for &local_size in fitting {
        let Run { range, argument, expected } = case.run(local_size);
        let actual = launch(device, &kernel, &mut case.input, range, argument);
        let actual = actual.unwrap_or_else(|error| panic!("seed {seed} with {range:?}: {error}"));
        assert!(
            actual == expected,
            "seed {seed} differs with {range:?} and n = {argument}:\n{}",
            case.source
        );
    }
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

fn launch(
    device: &Arc<dyn Device>,
    kernel: &Kernel,
    input: &mut [u32],
    Range { global, local, offset }: Range,
    argument: u32,
) -> Result<Memory> {
    let context = Context::new(vec![device.clone()]);
    let mut memory = Memory::new(Range { global, local, offset });
    let mut buffers = vec![];
    for words in [&mut memory.out[..], input, &mut memory.counters[..]] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
        // SAFETY: the words outlive the copies, which finish before this function returns.
        let host = unsafe { HostAddress::new(bytes.as_mut_ptr()) };
        let buffer = Buffer::new(&context, bytes.len(), Contents::CopiedFrom(host))?;
        kernel.set_arg(buffers.len(), Arg::Buffer(buffer.clone()))?;
        buffers.push((buffer, host));
    }
    kernel.set_arg(3, Arg::Local(4 * local[0] * local[1]))?;
    kernel.set_arg(4, Arg::Value(argument.to_le_bytes()[..].into()))?;
    let range = NdRange { dimensions: 2, offset, global, local: Some(local) };
    Operation::Launch(kernel.launch(device, range)?).run_now(&**device)?;
    for (buffer, host) in buffers {
        let to = Place::linear(Base::Host(host), 0);
        Operation::copy(buffer.at(0), to, [buffer.bytes(), 1, 1])?.run_now(&**device)?;
    }
    Ok(memory)
}
