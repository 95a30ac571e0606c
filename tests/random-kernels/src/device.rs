//! Runs a case on a device of the runtime.

use crate::{Case, Memory, Range, Run};
use coprthr_runtime::{
    Arg, Base, Buffer, Contents, Context, Device, HostAddress, Kernel, NdRange, Operation, Place,
    Program, Result,
};
use std::sync::Arc;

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
