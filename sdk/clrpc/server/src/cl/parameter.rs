//! What a kernel's parameters are, so that a client can check arguments without a round trip.
//!
//! OpenCL never tells the size of a value, and for a binary a driver need not tell anything. What
//! is missing is found by trying what `clSetKernelArg` accepts.

use coprthr_clrpc_protocol::v1::Parameter;
use coprthr_clrpc_protocol::v1::parameter::Kind;
use coprthr_opencl_client::Kernel;
use opencl_sys::*;

const MAX_TRIED_BYTES: usize = 4096;
const POINTER: usize = size_of::<cl_mem>();

pub(super) fn describe(kernel: &mut Kernel, index: cl_uint) -> Parameter {
    let ask = |name| kernel.parameter_info(index, name);
    let try_zeros = |bytes| {
        static ZEROS: [u64; MAX_TRIED_BYTES / 4] = [0; _];
        // SAFETY: as an object, zeros are null.
        let outcome = unsafe { kernel.set_bytes(index, &bytemuck::cast_slice(&ZEROS)[..bytes]) };
        outcome.map_or_else(|error| error.status, |()| CL_SUCCESS)
    };
    // SAFETY: no value is read. With more than a pointer's size, NVIDIA's driver is not safe to ask.
    let takes_null = || unsafe { kernel.set_local(index, POINTER) }.is_ok();
    let type_name = ask(CL_KERNEL_ARG_TYPE_NAME).text();
    let space: cl_uint = ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER).value();
    let kind = match (space, ask(CL_KERNEL_ARG_ACCESS_QUALIFIER).value()) {
        (_, CL_KERNEL_ARG_ACCESS_READ_ONLY) if !type_name.ends_with('*') => Kind::ReadImage,
        (_, CL_KERNEL_ARG_ACCESS_WRITE_ONLY) if !type_name.ends_with('*') => Kind::WriteImage,
        (_, CL_KERNEL_ARG_ACCESS_READ_WRITE) if !type_name.ends_with('*') => Kind::ReadWriteImage,
        (CL_KERNEL_ARG_ADDRESS_GLOBAL, _) => Kind::Global,
        (CL_KERNEL_ARG_ADDRESS_CONSTANT, _) => Kind::Constant,
        (CL_KERNEL_ARG_ADDRESS_LOCAL, _) => Kind::Local,
        _ if type_name == "sampler_t" => Kind::Sampler,
        _ => match try_zeros(POINTER) {
            CL_INVALID_SAMPLER => Kind::Sampler,
            CL_INVALID_MEM_OBJECT => Kind::ReadImage,
            CL_INVALID_ARG_VALUE if space == 0 && takes_null() => Kind::Local,
            CL_SUCCESS if space == 0 && takes_null() => Kind::Global,
            _ => Kind::Value,
        },
    };
    let bytes = (kind == Kind::Value).then(|| only_size(|bytes| try_zeros(bytes) == CL_SUCCESS));
    Parameter {
        kind: kind.into(),
        name: ask(CL_KERNEL_ARG_NAME).text(),
        type_name,
        bytes: bytes.flatten().unwrap_or(0) as u32,
        qualifiers: ask(CL_KERNEL_ARG_TYPE_QUALIFIER).value(),
    }
}

/// Some drivers also take less, more, or a vector of three without its padding.
fn only_size(takes: impl Fn(usize) -> bool) -> Option<usize> {
    let least = (1..=MAX_TRIED_BYTES).find(|&bytes| takes(bytes))?;
    let takes_more = [least + 1, least / 3 * 4, 2 * least]
        .into_iter()
        .any(|bytes| bytes > least && takes(bytes));
    (!takes_more).then_some(least)
}

#[cfg(test)]
mod tests {
    use super::only_size;

    #[test]
    fn a_size_is_known_only_if_the_driver_takes_no_other() {
        assert_eq!(only_size(|bytes| bytes == 24), Some(24));
        assert_eq!(only_size(|bytes| bytes == 12 || bytes == 16), None);
        assert_eq!(only_size(|bytes| bytes <= 8), None);
        assert_eq!(only_size(|bytes| bytes >= 8), None);
        assert_eq!(only_size(|_| false), None);
    }
}
