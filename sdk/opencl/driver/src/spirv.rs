//! Programs from SPIR-V, and what a device says that it takes of it.

use crate::context::ClContext;
use crate::ffi::*;
use crate::program::{ClProgram, cores};
use coprthr_abi::spirv::{Support, is_module};
use coprthr_opencl_calls::types::{
    CL_DEVICE_SPIRV_CAPABILITIES, CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS,
    CL_DEVICE_SPIRV_EXTENSIONS,
};
use coprthr_runtime::{DeviceInfo, Program};
use std::ffi::CString;

constructors!(
    fn clCreateProgramWithIL(
        context: Handle<ClContext>,
        module: InArray<u8>,
        length: usize,
    ) -> ClResult<RawHandle<ClProgram>> {
        let context = context.get()?;
        let devices = context.devices.clone();
        let is_taken = devices.iter().any(|device| device.info().spirv.is_some());
        ensure!(is_taken, CL_INVALID_OPERATION, "no device of the context takes SPIR-V");
        // SAFETY: the call's contract.
        let module = unsafe { module.slice(length) }.unwrap_or_default();
        // Any other fault is for the build to find, since only that has a log.
        ensure!(is_module(module), CL_INVALID_VALUE, "this does not start as a SPIR-V module does");
        let core = Program::from_spirv(cores(&devices), module.into());
        Ok(Object::create(ClProgram { core, context: context.share(), devices }))
    }
);

pub unsafe fn clSetProgramSpecializationConstant(
    program: Handle<ClProgram>,
    id: cl_uint,
    size: usize,
    value: InArray<u8>,
) -> cl_int {
    status(|| {
        let program = program.get()?;
        let is_taken = program.devices.iter().any(|device| device.info().spirv.is_some());
        ensure!(is_taken, CL_INVALID_OPERATION, "no device of the program takes SPIR-V");
        ensure!(
            program.core.spirv().is_some(),
            CL_INVALID_PROGRAM,
            "the program was not made of SPIR-V"
        );
        let bytes = program.core.constant_bytes(id);
        let bytes = bytes.ok_or_else(|| {
            error!(CL_INVALID_SPEC_ID, "no specialisation constant has the id {id}")
        })?;
        ensure!(
            size == bytes,
            CL_INVALID_VALUE,
            "specialisation constant {id} has {bytes} bytes, not {size}"
        );
        // SAFETY: the call's contract.
        let value = unsafe { value.slice(size) }
            .ok_or_else(|| error!(CL_INVALID_VALUE, "the value is null"))?;
        program.core.specialise(id, value);
        Ok(())
    })
}

pub fn device_info(info: &DeviceInfo, name: cl_device_info) -> Option<Info> {
    let none = Support::default();
    let support = info.spirv.as_deref().unwrap_or(&none);
    // The strings are those of a root device, which is never freed.
    let addresses =
        |names: &[CString]| list(&Vec::from_iter(names.iter().map(|name| name.as_ptr() as usize)));
    let versions = support.versions.iter();
    Some(match name {
        CL_DEVICE_IL_VERSION => text(
            Vec::from_iter(versions.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")))
                .join(" "),
        ),
        CL_DEVICE_ILS_WITH_VERSION => list(&Vec::from_iter(
            versions.map(|&(major, minor)| named_version("SPIR-V", make_version(major, minor, 0))),
        )),
        _ if !info.offers("cl_khr_spirv_queries") => return None,
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => addresses(&support.instruction_sets),
        CL_DEVICE_SPIRV_EXTENSIONS => addresses(&support.extensions),
        CL_DEVICE_SPIRV_CAPABILITIES => list::<cl_uint>(&support.capabilities),
        _ => return None,
    })
}
