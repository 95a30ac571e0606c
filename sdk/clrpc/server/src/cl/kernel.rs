//! Describing kernels, and launching them.

use super::queue::{Events, Queue};
use super::{Device, Handle, Memory, Program, Result, first, lock, parameter, text};
use coprthr_clrpc_protocol::v1::argument::Value;
use coprthr_clrpc_protocol::v1::{self, Launch, SubGroupQuery};
use coprthr_clrpc_protocol::{size, sizes};
use coprthr_opencl_loader::api::*;
use opencl_sys::*;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

/// The lock is held from the first argument to the launch. A kernel keeps its program alive.
pub(super) struct Kernel(Mutex<Handle>);

impl Kernel {
    pub fn all(program: &Handle) -> Result<Vec<Self>> {
        let mut count = 0;
        // SAFETY: the list has the room that is stated.
        unsafe {
            call!(clCreateKernelsInProgram(program.raw, 0, null_mut(), &mut count))?;
            let mut made = vec![null_mut(); count as usize];
            if count > 0 {
                call!(clCreateKernelsInProgram(program.raw, count, made.as_mut_ptr(), null_mut()))?;
            }
            Ok(made
                .into_iter()
                .map(|raw| Self(Mutex::new(Handle { raw, release: clReleaseKernel })))
                .collect())
        }
    }

    pub fn describe(&self, device: Device) -> Result<v1::Kernel> {
        let kernel = lock(&self.0);
        // SAFETY: the kernel is alive.
        unsafe {
            let sizes = |name| -> Result<Vec<usize>> {
                query!(clGetKernelWorkGroupInfo(kernel.raw, device.id, name))
            };
            let bytes = |name| -> u64 {
                first(query!(clGetKernelWorkGroupInfo(kernel.raw, device.id, name)))
            };
            let required = sizes(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.first_chunk().copied();
            let count: cl_uint = first(query!(clGetKernelInfo(kernel.raw, CL_KERNEL_NUM_ARGS)));
            Ok(v1::Kernel {
                name: text(query!(clGetKernelInfo(kernel.raw, CL_KERNEL_FUNCTION_NAME))),
                attributes: text(query!(clGetKernelInfo(kernel.raw, CL_KERNEL_ATTRIBUTES))),
                required_group: required.filter(|size: &[usize; 3]| size[0] > 0).map(Into::into),
                max_group_items: first(sizes(CL_KERNEL_WORK_GROUP_SIZE)) as u64,
                preferred_multiple: first(sizes(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE))
                    as u64,
                local_bytes: bytes(CL_KERNEL_LOCAL_MEM_SIZE),
                private_bytes: bytes(CL_KERNEL_PRIVATE_MEM_SIZE),
                needs_uniform_groups: false,
                // Last, since it sets arguments, which count as local memory.
                parameters: (0..count).map(|index| parameter::describe(&kernel, index)).collect(),
            })
        }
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
                kernel.raw,
                self.device.id,
                query.query,
                size_of_val(&input[..]),
                if input.is_empty() { null() } else { input.as_ptr().cast() },
                size_of_val(&answer[..]),
                answer.as_mut_ptr().cast(),
                &mut bytes,
            ))
        }?;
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
            // SAFETY: each value has the size that is given with it.
            let set = |bytes, value: *const u8| unsafe {
                call!(clSetKernelArg(kernel.raw, index, bytes, value.cast()))
            };
            let set_object = |raw: cl_mem| set(size_of::<cl_mem>(), (&raw const raw).cast());
            match &argument.value {
                None => set_object(null_mut()),
                Some(Value::Bytes(bytes)) => set(bytes.len(), bytes.as_ptr()),
                Some(Value::LocalBytes(bytes)) => set(size(*bytes), null()),
                Some(Value::View(view)) => {
                    let (raw, made) =
                        memories.next().expect("one for each view").view(queue.device, view)?;
                    views.extend(made);
                    set_object(raw)
                }
                Some(Value::Sampler(sampler)) => {
                    let made = create_sampler(queue.device, sampler)?;
                    let result = set_object(made.raw);
                    samplers.push(made);
                    result
                }
            }?;
        }
        let offset = if offset == [0; 3] { null() } else { offset.as_ptr() };
        let local = if launch.local.is_some() { local.as_ptr() } else { null() };
        let (queue, dimensions) = (queue.handle.raw, launch.dimensions);
        // SAFETY: each list has three sizes.
        events.add(|event| unsafe {
            call!(clEnqueueNDRangeKernel(
                queue,
                kernel.raw,
                dimensions,
                offset,
                global.as_ptr(),
                local,
                0,
                null(),
                event
            ))
        })
    }

    fn kernel(&self, index: u32) -> Result<&Kernel> {
        self.kernels
            .get(index as usize)
            .ok_or_else(|| failure!(CL_INVALID_KERNEL, "there is no kernel {index}"))
    }
}

fn create_sampler(device: Device, sampler: &v1::Sampler) -> Result<Handle> {
    let &v1::Sampler { is_normalized, addressing, filter } = sampler;
    // SAFETY: the context is alive.
    unsafe {
        create!(
            clReleaseSampler,
            clCreateSampler(device.context, is_normalized.into(), addressing, filter)
        )
    }
}
