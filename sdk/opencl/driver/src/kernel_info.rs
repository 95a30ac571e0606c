//! Queries about kernels.

use crate::context;
use crate::device::ClDevice;
use crate::ffi::*;
use crate::kernel::ClKernel;
use coprthr_abi::kernel::{ArgKind, ImageAccess};

impl ClKernel {
    /// Null names the device of a program that has only one.
    fn device(&self, handle: Handle<ClDevice>) -> ClResult<&ClDevice> {
        match &self.program.devices[..] {
            [only] if handle.is_null() => Ok(only),
            devices => Ok(&devices[context::position(devices, handle)?]),
        }
    }
}

queries!(
    fn clGetKernelInfo(kernel: Handle<ClKernel>, name: cl_kernel_info) -> ClResult<Info> {
        let kernel = kernel.get()?;
        let signature = kernel.core.signature();
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => text(&signature.name),
            CL_KERNEL_NUM_ARGS => value::<cl_uint>(signature.args.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => value::<cl_uint>(kernel.reference_count()),
            CL_KERNEL_CONTEXT => value(kernel.program.context.handle()),
            CL_KERNEL_PROGRAM => value(kernel.program.handle()),
            // The specification has them empty for a kernel that did not come from source.
            CL_KERNEL_ATTRIBUTES => {
                text(kernel.program.core.source().map_or("", |_| signature.source_attributes()))
            }
            _ => return Err(unknown_query(name)),
        })
    }

    fn clGetKernelArgInfo(
        kernel: Handle<ClKernel>,
        index: cl_uint,
        name: cl_kernel_arg_info,
    ) -> ClResult<Info> {
        let arg = kernel.get()?.core.arg_info(index as usize)?;
        ensure!(
            !arg.type_name.is_empty(),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the device's driver does not describe this kernel's arguments"
        );
        Ok(match name {
            CL_KERNEL_ARG_NAME => text(&arg.name),
            CL_KERNEL_ARG_TYPE_NAME => text(&arg.type_name),
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => {
                value::<cl_kernel_arg_address_qualifier>(match arg.kind {
                    ArgKind::Global | ArgKind::Image(_) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                    ArgKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                    ArgKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                    ArgKind::Value | ArgKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
                })
            }
            CL_KERNEL_ARG_ACCESS_QUALIFIER => {
                value::<cl_kernel_arg_access_qualifier>(match arg.kind {
                    ArgKind::Image(ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                    ArgKind::Image(ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                    ArgKind::Image(ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                    _ => CL_KERNEL_ARG_ACCESS_NONE,
                })
            }
            CL_KERNEL_ARG_TYPE_QUALIFIER => {
                let qualifiers = [
                    (arg.is_const || arg.kind == ArgKind::Constant, CL_KERNEL_ARG_TYPE_CONST),
                    (arg.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                    (arg.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
                ];
                // C has this as a bit field, which is wider than the bindings' type for it.
                let present = qualifiers.into_iter().filter(|(has, _)| *has);
                value::<cl_bitfield>(present.map(|(_, bit)| cl_bitfield::from(bit)).sum())
            }
            _ => return Err(unknown_query(name)),
        })
    }

    fn clGetKernelWorkGroupInfo(
        kernel: Handle<ClKernel>,
        device: Handle<ClDevice>,
        name: cl_kernel_work_group_info,
    ) -> ClResult<Info> {
        let kernel = kernel.get()?;
        let device = &kernel.device(device)?.core;
        let (info, max_items) = (kernel.core.info(device)?, kernel.core.max_group_items(device)?);
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => value::<usize>(max_items),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => list::<usize>(
                &info.required_local_size.unwrap_or_default().map(|extent| extent as usize),
            ),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                value::<usize>((info.vector_width as usize).min(max_items).max(1))
            }
            CL_KERNEL_SPILL_MEM_SIZE_INTEL => value::<cl_ulong>(0),
            CL_KERNEL_LOCAL_MEM_SIZE => value::<cl_ulong>(kernel.core.local_bytes(device)?),
            CL_KERNEL_PRIVATE_MEM_SIZE => {
                // The fixed part is shared out among the work-items of one step.
                let share = info.private_bytes_fixed.div_ceil(info.vector_width.max(1).into());
                value::<cl_ulong>(info.private_bytes_per_item + share)
            }
            _ => return Err(unknown_query(name)),
        })
    }
);

pub unsafe fn clGetKernelSubGroupInfo(
    kernel: Handle<ClKernel>,
    device: Handle<ClDevice>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: InArray<usize>,
    room: usize,
    place: OutArray<u8>,
    size: Out<usize>,
) -> cl_int {
    // SAFETY: the call's contract.
    let (given, place) =
        unsafe { (input.slice(input_size / size_of::<usize>()), place.with_room(room)) };
    answer(place, size, || {
        let kernel = kernel.get()?;
        let device = kernel.device(device)?;
        ensure!(device.has_sub_groups(), CL_INVALID_OPERATION, "the device has no sub-groups");
        let given = given.unwrap_or_default();
        let wanted = if place.is_null() { 3 } else { room / size_of::<usize>() };
        if let Some(foreign) = &device.foreign {
            let kernel = kernel.core.executable(&device.core)?;
            return Ok(list::<usize>(&foreign.sub_group_info(kernel, name, given, wanted)?));
        }
        let (info, max_items) =
            (kernel.core.info(&device.core)?, kernel.core.max_group_items(&device.core)?);
        let sizes = |most: usize| {
            let is_whole = (1..=most).contains(&given.len()) && size_of_val(given) == input_size;
            ensure!(is_whole, CL_INVALID_VALUE, "the input must be 1 to {most} sizes");
            Ok(given)
        };
        let lanes = info.sub_group_size() as usize;
        let count_in =
            |local: &[usize]| local.iter().copied().fold(1, usize::saturating_mul).div_ceil(lanes);
        Ok(match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => sizes(3).map(|_| value::<usize>(lanes))?,
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => value::<usize>(count_in(sizes(3)?)),
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let count = sizes(1)?[0];
                let local =
                    info.required_local_size.map_or([count.saturating_mul(lanes), 1, 1], |size| {
                        size.map(|extent| extent as usize)
                    });
                let local = &local[..wanted.clamp(1, 3)];
                let is_possible =
                    (1..=max_items / lanes).contains(&count) && count_in(local) == count;
                list::<usize>(if is_possible { local } else { &[0; 3][..local.len()] })
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => value::<usize>(max_items.div_ceil(lanes)),
            CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
                value::<usize>(info.required_sub_group_size().unwrap_or(0) as usize)
            }
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => value::<usize>(0),
            _ => return Err(unknown_query(name)),
        })
    })
}
