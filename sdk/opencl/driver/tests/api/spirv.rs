//! Programs from SPIR-V.

use crate::support::*;
use coprthr_spirv_tools::kernel;

const IDS: &str =
    "OpDecorate %flag SpecId 1\n OpDecorate %byte SpecId 2\n OpDecorate %real SpecId 30";
const CONSTANTS: &str = "
    %flag = OpSpecConstantFalse %bool
    %byte = OpSpecConstant %char 3
    %real = OpSpecConstant %double 100";
const SUM: &str = "
    %first = OpSelect %int %flag %i %zero
    %second = OpUConvert %int %byte
    %third = OpConvertFToS %int %real
    %part = OpIAdd %int %first %second
    %result = OpIAdd %int %part %third";

fn program_of(setup: &Setup, module: &[u8]) -> Result<cl_program, cl_int> {
    create!(clCreateProgramWithIL(setup.context, module.as_ptr().cast(), module.len()))
}

fn set<T>(program: cl_program, id: u32, value: T) -> cl_int {
    cl!(clSetProgramSpecializationConstant(program, id, size_of::<T>(), (&raw const value).cast()))
}

fn build_and_run(setup: &Setup, program: cl_program) -> Vec<i32> {
    ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
    let (kernel, out) =
        (create!(clCreateKernel(program, c"k".as_ptr())).unwrap(), setup.buffer(&[0; 3]));
    ok!(clSetKernelArg(kernel, 0, size_of::<cl_mem>(), (&raw const out).cast()));
    ok!(clEnqueueNDRangeKernel(setup.queue, kernel, 1, null(), &3, null(), 0, null(), null_mut()));
    ok!(clReleaseKernel(kernel));
    setup.read(out)
}

#[test]
fn each_build_has_the_specialisation_constants_of_its_time() {
    let (setup, module) = (Setup::new(), kernel(IDS, CONSTANTS, SUM));
    let program = program_of(&setup, &module).unwrap();
    assert_eq!(build_and_run(&setup, program), [103; 3]);
    assert_eq!(
        [set(program, 1, 2u8), set(program, 2, 200u8), set(program, 30, 1e6f64)],
        [CL_SUCCESS; 3]
    );
    assert_eq!(build_and_run(&setup, program), [1_000_200, 1_000_201, 1_000_202]);
    assert_eq!(list!(u8, clGetProgramInfo(program, CL_PROGRAM_IL)), module);
    assert_eq!(text!(clGetProgramInfo(program, CL_PROGRAM_SOURCE)), "");

    assert_eq!(set(program, 3, 0u8), CL_INVALID_SPEC_ID);
    assert_eq!(set(program, 30, 0f32), CL_INVALID_VALUE);
    assert_eq!(cl!(clSetProgramSpecializationConstant(program, 1, 1, null())), CL_INVALID_VALUE);
    let from_source =
        create!(clCreateProgramWithSource(setup.context, 1, &mut c"".as_ptr(), null()));
    assert_eq!(set(from_source.unwrap(), 1, 0u8), CL_INVALID_PROGRAM);
}

#[test]
fn a_module_may_have_either_byte_order() {
    let (setup, mut module) = (Setup::new(), kernel(IDS, CONSTANTS, SUM));
    module.chunks_mut(4).for_each(<[u8]>::reverse);
    let program = program_of(&setup, &module).unwrap();
    assert_eq!(set(program, 30, 20f64), CL_SUCCESS);
    assert_eq!(build_and_run(&setup, program), [23; 3]);
}

#[test]
fn a_damaged_module_fails_to_build_with_a_log() {
    let (setup, module) = (Setup::new(), kernel(IDS, CONSTANTS, SUM));
    assert_eq!(program_of(&setup, INCREMENT.as_bytes()), Err(CL_INVALID_VALUE));
    assert_eq!(program_of(&setup, &[]), Err(CL_INVALID_VALUE));
    let program = program_of(&setup, &module[..module.len() - 2]).unwrap();
    assert_eq!(
        cl!(clBuildProgram(program, 0, null(), null(), None, null_mut())),
        CL_BUILD_PROGRAM_FAILURE
    );
    let log = text!(clGetProgramBuildInfo(program, setup.device, CL_PROGRAM_BUILD_LOG));
    assert_eq!(log, "error: the SPIR-V module is damaged: it is cut short\n");
}

#[test]
fn the_device_lists_what_it_takes() {
    let device = Setup::new().device;
    let versions = "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4";
    assert_eq!(text!(clGetDeviceInfo(device, CL_DEVICE_IL_VERSION)), versions);
    let names = list!(usize, clGetDeviceInfo(device, 0x12BA));
    assert!(
        names.iter().any(|&name| unsafe { CStr::from_ptr(name as _) } == c"SPV_KHR_linkonce_odr")
    );
    let (kernel, pipes) = (6, 17);
    let capabilities = list!(u32, clGetDeviceInfo(device, 0x12BB));
    assert!(capabilities.contains(&kernel) && !capabilities.contains(&pipes));
    assert!(
        !cl!(clGetExtensionFunctionAddressForPlatform(
            platform(),
            c"clCreateProgramWithILKHR".as_ptr()
        ))
        .is_null()
    );
}
