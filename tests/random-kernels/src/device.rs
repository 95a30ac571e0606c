//! Runs a case on a device of the runtime.

use crate::{Case, Feature, LOCAL_SIZES, Memory, Range, Run, check_each};
use coprthr_runtime::{
    Arg, BoxLayout, Buffer, Contents, Context, Device, HostMemory, Kernel, NdRange, Operation,
    Program, Result,
};
use std::sync::Arc;

/// Builds each kernel on the device and runs it at each local size that fits. Panics if any is wrong.
pub fn check_on(device: &Arc<dyn Device>, seeds: impl IntoIterator<Item = u64>) {
    check_each(seeds, |seed| {
        let case = Case::new(seed);
        let program = Program::from_source(vec![device.clone()], case.source.clone().into());
        program.build(&[0], "").map_err(|error| format!("it does not build: {error}"))?;
        let kernel = Kernel::new(&program, "test").unwrap();
        let most = kernel.max_group_items(device).unwrap();
        assert!(most > 0, "seed {seed} fits no group");
        for local in LOCAL_SIZES.into_iter().filter(|[x, y, z]| x * y * z <= most) {
            let run = case.run(local);
            let actual = launch(device, &kernel, &run);
            let actual = actual.map_err(|error| format!("{error}, with {:?}", run.range))?;
            if device.info().has_denormals || !run.features.has(Feature::Denormal) {
                run.check(actual)?;
            }
        }
        Ok(())
    });
}

fn launch(device: &Arc<dyn Device>, kernel: &Kernel, run: &Run<'_>) -> Result<Memory> {
    let context = Context::new(vec![device.clone()]);
    let mut memory = run.initial.clone();
    let mut buffers = vec![];
    for bytes in memory.buffers() {
        let (start, count) = (bytes.as_mut_ptr(), bytes.len());
        // SAFETY: the bytes outlive the copies, which finish before this function returns.
        let [host, for_result] = [(); 2].map(|()| unsafe { HostMemory::new(start, count) });
        let buffer = Buffer::new(&context, count, Contents::CopiedFrom(host))?;
        kernel.set_arg(buffers.len(), Arg::Buffer(buffer.clone()))?;
        buffers.push((buffer, for_result));
    }
    kernel.set_arg(buffers.len(), Arg::Local(run.local_bytes))?;
    kernel.set_arg(buffers.len() + 1, Arg::Value(run.argument.to_le_bytes()[..].into()))?;
    let Range { global, local, offset } = run.range;
    let dimensions = run.range.dimensions() as _;
    let range = NdRange { dimensions, offset, global, local: Some(local) };
    // SAFETY: the generator keeps every access inside these buffers.
    Operation::Launch(unsafe { kernel.launch(device, range) }?).run_now(&**device)?;
    for (buffer, host) in buffers {
        let to = host.into_place(BoxLayout::default());
        Operation::copy(buffer.at(0), to, [buffer.bytes(), 1, 1])?.run_now(&**device)?;
    }
    Ok(memory)
}
