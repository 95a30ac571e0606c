//! Describing kernels, and launching them.

use super::queue::{Events, Queue};
use super::{Device, Memory, Program, Result, parameter, refusal};
use coprthr_clrpc_protocol::v1::argument::Value;
use coprthr_clrpc_protocol::v1::{self, Launch, SubGroupQuery};
use coprthr_clrpc_protocol::{size, sizes};
use coprthr_opencl_client::{self as cl, Object, call, create, or_null};
use coprthr_support::sync::lock;
use opencl_sys::*;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

/// The lock is held from the first argument to the launch. A kernel keeps its program alive.
pub(super) struct Kernel(Mutex<cl::Kernel>);

impl Kernel {
    pub fn all(program: &cl::Program) -> Result<Vec<Self>> {
        Ok(program.kernels().map_err(refusal)?.into_iter().map(Mutex::new).map(Self).collect())
    }

    pub fn describe(&self, device: &Device) -> Result<v1::Kernel> {
        let mut kernel = lock(&self.0);
        let ask = |name| kernel.group_info(device.id, name);
        let required = ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).values().map_err(refusal)?;
        let count: cl_uint = kernel.info(CL_KERNEL_NUM_ARGS).value();
        Ok(v1::Kernel {
            name: kernel.name(),
            attributes: kernel.info(CL_KERNEL_ATTRIBUTES).text(),
            required_group: required
                .first_chunk()
                .copied()
                .filter(|size: &[usize; 3]| size[0] > 0)
                .map(Into::into),
            max_group_items: ask(CL_KERNEL_WORK_GROUP_SIZE).value::<usize>() as u64,
            preferred_multiple: ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value::<usize>()
                as u64,
            local_bytes: ask(CL_KERNEL_LOCAL_MEM_SIZE).value(),
            private_bytes: ask(CL_KERNEL_PRIVATE_MEM_SIZE).value(),
            needs_uniform_groups: false,
            // Last, since it sets arguments, which count as local memory.
            parameters: (0..count).map(|index| parameter::describe(&mut kernel, index)).collect(),
        })
    }
}

impl Program {
    pub fn sub_groups(&self, query: &SubGroupQuery) -> Result<Vec<u64>> {
        let kernel = lock(&self.kernel(query.kernel)?.0);
        let input: Vec<usize> = query.input.iter().copied().map(size).collect();
        let (mut answer, mut bytes) = (vec![0usize; query.room.min(3) as usize], 0);
        // SAFETY: both lists have the sizes that are stated.
        unsafe {
            call!(clGetKernelSubGroupInfo(
                kernel.raw(),
                self.device.id.raw(),
                query.query,
                size_of_val(&input[..]),
                or_null(&input).cast(),
                size_of_val(&answer[..]),
                answer.as_mut_ptr().cast(),
                &mut bytes,
            ))
        }
        .map_err(refusal)?;
        Ok(answer.into_iter().take(bytes / size_of::<usize>()).map(|size| size as u64).collect())
    }

    /// `memories` has one for each argument that is a view.
    pub(super) fn launch(
        &self,
        queue: &Queue,
        memories: &[Arc<Memory>],
        launch: &Launch,
        events: &mut Events,
    ) -> Result<()> {
        let [offset, global, local] = [launch.offset, launch.global, launch.local].map(sizes);
        if !(1..=3).contains(&launch.dimensions) {
            return Err(failure!(CL_INVALID_WORK_DIMENSION, "a range has 1 to 3 dimensions"));
        }
        // Before OpenCL 2.1 this was an error, and the client has promised that it is not.
        if global.contains(&0) {
            return Ok(());
        }
        let kernel = lock(&self.kernel(launch.kernel)?.0);
        // A launch keeps its arguments alive, but a kernel need not.
        let (mut memories, mut views, mut samplers) = (memories.iter(), Vec::new(), Vec::new());
        for (index, argument) in (0..).zip(&launch.arguments) {
            // SAFETY: the lock is held, and the objects live until the launch.
            unsafe {
                match &argument.value {
                    None => kernel.set_object(index, null_mut()),
                    Some(Value::Bytes(bytes)) => kernel.set_bytes(index, bytes),
                    Some(Value::LocalBytes(bytes)) => kernel.set_local(index, size(*bytes)),
                    Some(Value::View(view)) => {
                        let memory = memories.next().expect("one for each view");
                        let (raw, made) = memory.view(&queue.device, view)?;
                        views.extend(made);
                        kernel.set_object(index, raw)
                    }
                    Some(Value::Sampler(sampler)) => {
                        let made = samplers.push_mut(create_sampler(&queue.device, sampler)?);
                        kernel.set_object(index, made.raw())
                    }
                }
            }
            .map_err(refusal)?;
        }
        let (count, mut event) = (launch.dimensions as usize, null_mut());
        let local = if launch.local.is_some() { &local[..count] } else { &[] };
        let sizes = [&offset[..count], &global[..count], local];
        // SAFETY: a client is trusted to run code here, and the event is new.
        events.add(unsafe {
            queue
                .handle
                .launch(&kernel, sizes, Some(&mut event))
                .map(|()| cl::Event::from_raw(event))
        })
    }

    fn kernel(&self, index: u32) -> Result<&Kernel> {
        self.kernels
            .get(index as usize)
            .ok_or_else(|| failure!(CL_INVALID_KERNEL, "there is no kernel {index}"))
    }
}

fn create_sampler(device: &Device, sampler: &v1::Sampler) -> Result<cl::Sampler> {
    let &v1::Sampler { is_normalized, addressing, filter } = sampler;
    // SAFETY: the call takes no pointer.
    unsafe {
        create!(clCreateSampler(device.context.raw(), is_normalized.into(), addressing, filter))
    }
    .map_err(refusal)
}
