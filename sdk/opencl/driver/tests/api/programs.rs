//! Building, linking and reloading programs.

use crate::support::*;

pub fn binary_of(program: cl_program) -> Vec<u8> {
    let mut binary = vec![0; info!(usize, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))];
    let mut place = binary.as_mut_ptr();
    ok!(clGetProgramInfo(
        program,
        CL_PROGRAM_BINARIES,
        size_of::<usize>(),
        (&raw mut place).cast(),
        null_mut()
    ));
    binary
}

pub fn from_binary(setup: &Setup, binary: &[u8]) -> Result<cl_program, cl_int> {
    create!(clCreateProgramWithBinary(
        setup.context,
        1,
        &setup.device,
        &binary.len(),
        &mut binary.as_ptr(),
        null_mut()
    ))
}

/// What the program's kernel `k` leaves in a buffer of one word.
fn result_of(setup: &Setup, program: cl_program) -> u32 {
    let (kernel, buffer) =
        (create!(clCreateKernel(program, c"k".as_ptr())).unwrap(), setup.buffer(&[0u32]));
    set(kernel, 0, buffer);
    setup.launch(kernel, 1);
    ok!(clReleaseKernel(kernel));
    setup.read(buffer)[0]
}

#[test]
fn a_failed_build_has_a_log_and_can_be_tried_again() {
    let setup = Setup::new();
    let program = setup.source("kernel void k(global uint* p) { *p = ANSWER; }\0");
    assert_eq!(build(program, ""), CL_BUILD_PROGRAM_FAILURE);
    assert!(setup.log(program).contains("ANSWER"));
    assert_eq!(create!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(build(program, "-cl-fastest"), CL_INVALID_BUILD_OPTIONS);
    assert!(setup.log(program).contains("`-cl-fastest`"));
    assert_eq!(build(program, "-D ANSWER=42 -coprthr-report"), CL_SUCCESS);
    assert!(setup.log(program).contains("remark: k ("), "{}", setup.log(program));
    assert_eq!(result_of(&setup, program), 42);
    create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
    assert_eq!(build(program, "-DANSWER=1"), CL_INVALID_OPERATION);
}

#[test]
fn a_header_in_a_folder_with_spaces_is_read_again_when_it_changes() {
    let (setup, folder) =
        (Setup::new(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let include = folder.path().join("mes en-têtes");
    std::fs::create_dir(&include).unwrap();
    for answer in [1, 1, 2] {
        std::fs::write(include.join("answer.h"), format!("\u{feff}#define ANSWER {answer}\r\n"))
            .unwrap();
        let program = setup.source(
            "\u{feff}#include \"answer.h\"\r\nkernel void k(global uint* p) { *p = ANSWER; }",
        );
        assert_eq!(
            build(program, &format!("-I \"{}\"", include.display())),
            CL_SUCCESS,
            "{}",
            setup.log(program)
        );
        assert_eq!(result_of(&setup, program), answer);
    }
}

#[test]
fn binaries_reload_and_damaged_ones_are_refused() {
    use coprthr_abi::{binary::ProgramBinary, target::Target};
    let setup = Setup::new();
    let program = setup.source(INCREMENT);
    assert_eq!(build(program, "-coprthr-portable"), CL_SUCCESS);
    let mut binary = binary_of(program);
    let Ok(ProgramBinary::Executable(images)) = ProgramBinary::from_bytes(&binary) else {
        panic!()
    };
    assert!(images.iter().map(|image| image.target).eq(Target::host().all_levels()));
    let reloaded = from_binary(&setup, &binary).unwrap();
    assert_eq!(build(reloaded, ""), CL_SUCCESS);
    assert_eq!(result_of(&setup, reloaded), 1);
    assert_eq!(result_of(&setup, from_binary(&setup, &binary).unwrap()), 1);
    assert_eq!(from_binary(&setup, &binary[..binary.len() - 1]), Err(CL_INVALID_BINARY));
    binary[40] ^= 1;
    assert_eq!(from_binary(&setup, &binary), Err(CL_INVALID_BINARY));
}

#[test]
fn objects_and_libraries_link_and_a_missing_function_is_named() {
    let setup = Setup::new();
    let (header, mut name) = (setup.source("uint twice(uint);"), c"maths/twice.h".as_ptr());
    let [user, provider] = [
        "kernel void k(global uint* p) { *p = twice(21); }",
        "uint twice(uint x) { return 2 * x; }",
    ]
    .map(|text| {
        let program = setup.source(&format!("#include <maths/twice.h>\n{text}"));
        ok!(clCompileProgram(program, 0, null(), null(), 1, &header, &mut name, None, null_mut()));
        program
    });
    let link = |inputs: &[cl_program], options: &CStr| {
        let mut code = 1;
        let program = cl!(clLinkProgram(
            setup.context,
            0,
            null(),
            options.as_ptr(),
            inputs.len() as u32,
            inputs.as_ptr(),
            None,
            null_mut(),
            &mut code
        ));
        (program, code)
    };
    let library = from_binary(&setup, &binary_of(link(&[provider], c"-create-library").0)).unwrap();
    assert_eq!(
        info!(u32, clGetProgramBuildInfo(library, setup.device, CL_PROGRAM_BINARY_TYPE)),
        CL_PROGRAM_BINARY_TYPE_LIBRARY
    );
    assert_eq!(result_of(&setup, link(&[user, library], c"").0), 42);
    let (failed, code) = link(&[user], c"");
    assert_eq!(code, CL_LINK_PROGRAM_FAILURE);
    assert!(setup.log(failed).contains("twice"));
    assert_eq!(link(&[header], c""), (null_mut(), CL_INVALID_OPERATION));
}
