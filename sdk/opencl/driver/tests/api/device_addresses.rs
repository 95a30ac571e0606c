//! `cl_ext_buffer_device_address`.

use crate::support::*;

const FIXED: [cl_mem_properties; 3] = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0];

fn buffer_with(setup: &Setup, properties: &[cl_mem_properties]) -> Result<cl_mem, cl_int> {
    let mut zeros = [0u32; 4];
    let (list, host) = (properties.as_ptr(), zeros.as_mut_ptr().cast());
    create!(clCreateBufferWithProperties(setup.context, list, CL_MEM_COPY_HOST_PTR, 16, host))
}

fn address_of(buffer: cl_mem) -> cl_mem_device_address_ext {
    info!(cl_mem_device_address_ext, clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT))
}

fn set_pointer(kernel: cl_kernel, index: u32, address: cl_mem_device_address_ext) -> cl_int {
    let name = c"clSetKernelArgDevicePointerEXT".as_ptr();
    let found = cl!(clGetExtensionFunctionAddressForPlatform(platform(), name));
    let function: clSetKernelArgDevicePointerEXT_t = unsafe { std::mem::transmute(found) };
    unsafe { function.unwrap()(kernel, index, address) }
}

#[test]
fn the_extension_is_listed_with_its_version() {
    let device = Setup::new().device;
    let names = text!(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS));
    let place = names.split(' ').position(|name| name == "cl_ext_buffer_device_address").unwrap();
    let words = list!(u32, clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION));
    assert_eq!(words[place * size_of::<cl_name_version>() / 4], make_version(1, 0, 2));
}

#[test]
fn an_argument_may_point_into_the_middle_of_a_buffer() {
    let setup = Setup::new();
    let (kernel, buffer) = (setup.kernel(INCREMENT, ""), buffer_with(&setup, &FIXED).unwrap());
    assert_eq!(list!(cl_mem_properties, clGetMemObjectInfo(buffer, CL_MEM_PROPERTIES)), FIXED);
    assert_eq!(set_pointer(kernel, 0, address_of(buffer) + 4), CL_SUCCESS);
    setup.launch(kernel, 2);
    assert_eq!(setup.read::<u32>(buffer), [0, 1, 1, 0]);
}

#[test]
fn a_kernel_follows_an_address_that_another_buffer_holds() {
    let setup = Setup::new();
    let source = "kernel void k(global ulong* table) { ((global uint*)table[0])[3] = 7; }";
    let (kernel, target) = (setup.kernel(source, ""), buffer_with(&setup, &FIXED).unwrap());
    let table = [address_of(target)];
    set(kernel, 0, setup.buffer(&table));
    ok!(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, 8, table.as_ptr().cast()));
    setup.launch(kernel, 1);
    assert_eq!(setup.read::<u32>(target), [0, 0, 0, 7]);
}

#[test]
fn misuse_gets_the_specified_codes() {
    let setup = Setup::new();
    let name = CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;
    for wrong in [&[name, 2, 0][..], &[name, 1, name, 1, 0], &[name, 1, 0x1234, 1, 0]] {
        assert_eq!(buffer_with(&setup, wrong), Err(CL_INVALID_PROPERTY), "{wrong:x?}");
    }
    for unfixed in [&[0][..], &[name, 0, 0]] {
        let buffer = buffer_with(&setup, unfixed).unwrap();
        let code =
            cl!(clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT, 0, null_mut(), &mut 0));
        assert_eq!(code, CL_INVALID_OPERATION);
    }
    let kernel = setup.kernel("kernel void k(global int* p, local int* q, ulong n) {}", "");
    let codes = [0, 1, 2, 3].map(|index| set_pointer(kernel, index, 0));
    assert_eq!(codes, [0, CL_INVALID_ARG_INDEX, CL_INVALID_ARG_INDEX, CL_INVALID_ARG_INDEX]);
    let (setting, half) = (CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, [0u32]);
    assert_eq!(
        cl!(clSetKernelExecInfo(kernel, setting, 4, half.as_ptr().cast())),
        CL_INVALID_VALUE
    );
}
