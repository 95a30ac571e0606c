//! Code that is generated after the build, and the versions of a kernel that runs for long.

use crate::programs::{binary_of, from_binary};
use crate::support::*;

/// Too long for its code to be generated with the build. Kernel `kN` stores `N`.
fn long_program(first_value: u32) -> String {
    let kernel = |at: u32| {
        let value = if at == 0 { first_value } else { at };
        format!(
            "kernel void k{at}(global uint *p) {{ *p = {value} + (uint)(pow((float)*p, 3.1f) * tan((float)*p)); }}\n"
        )
    };
    (0..12).map(kernel).collect()
}

fn result_of(setup: &Setup, program: cl_program, name: &CStr) -> Result<u32, cl_int> {
    let (kernel, buffer) =
        (create!(clCreateKernel(program, name.as_ptr()))?, setup.buffer(&[0u32]));
    set(kernel, 0, buffer);
    match setup.try_launch(kernel, &[1], &[]) {
        CL_SUCCESS => Ok(setup.read(buffer)[0]),
        code => Err(code),
    }
}

/// In a process of its own, with an empty cache. The test gets a count of the cache's entries.
fn with_new_cache(variables: &[(&str, &str)], test: impl FnOnce(&dyn Fn() -> usize)) {
    if let Some(mut command) = own_process() {
        let cache = tempfile::tempdir().unwrap();
        expect_success(
            command.env("COPRTHR_CACHE_DIR", cache.path()).envs(variables.iter().copied()),
        );
        return;
    }
    let folders = || std::fs::read_dir(std::env::var_os("COPRTHR_CACHE_DIR").unwrap()).unwrap();
    let is_whole = |file: &std::fs::DirEntry| file.file_name().len() == 64;
    test(&|| {
        folders()
            .flat_map(|folder| folder.unwrap().path().read_dir().unwrap())
            .flatten()
            .filter(is_whole)
            .count()
    });
}

#[test]
fn kernels_are_generated_when_needed_and_cached_one_by_one() {
    with_new_cache(&[], |entries| {
        let setup = Setup::new();
        let program = setup.source(&long_program(100));
        assert_eq!((build(program, ""), entries()), (CL_SUCCESS, 1));
        assert_eq!((result_of(&setup, program, c"k5"), entries()), (Ok(5), 2));
        let binary = binary_of(program);
        assert_eq!(entries(), 13);

        let edited = setup.source(&long_program(200));
        assert_eq!(build(edited, ""), CL_SUCCESS);
        assert_ne!(binary_of(edited), binary);
        assert_eq!((result_of(&setup, edited, c"k0"), entries()), (Ok(200), 15));

        let unfinished = setup.source(&long_program(300));
        assert_eq!(build(unfinished, ""), CL_SUCCESS);
        unsafe { std::env::set_var("COPRTHR_CLCC1", "/absent/clcc1") };
        let reloaded = from_binary(&setup, &binary).unwrap();
        assert_eq!(
            [c"k0", c"k11"].map(|name| result_of(&setup, reloaded, name)),
            [Ok(100), Ok(11)]
        );
        assert_eq!(result_of(&setup, unfinished, c"k0"), Err(CL_OUT_OF_RESOURCES));
    });
}

const SUMS: &str = "kernel void k(global uint *sums, global const uint *terms, int n) {
    size_t at = get_global_id(0) * get_global_size(1) + get_global_id(1);
    for (int i = 0; i < n; i++) sums[at] += terms[i]; }";

/// Adds 1 to `terms` to each of 96 by 64 sums, and checks them.
fn sums(setup: &Setup, terms: u32) -> impl FnMut(&[usize]) {
    let (kernel, sums) = (setup.kernel(SUMS, ""), setup.buffer(&[0u32; 96 * 64]));
    set(kernel, 0, sums);
    set(kernel, 1, setup.buffer(&Vec::from_iter(1..=terms)));
    set(kernel, 2, terms);
    let mut expected = 0u32;
    move |local| {
        assert_eq!(setup.try_launch(kernel, &[96, 64], local), CL_SUCCESS);
        expected = expected.wrapping_add((1..=terms).sum());
        assert!(setup.read::<u32>(sums).iter().all(|&sum| sum == expected), "{local:?}");
    }
}

#[test]
fn a_hot_kernel_gets_versions_and_each_work_item_still_runs_once() {
    with_new_cache(&[], |entries| {
        let setup = Setup::new();
        let launch = std::cell::RefCell::new(sums(&setup, 500));
        eventually(|| {
            launch.borrow_mut()(&[32, 1]);
            entries() == 2
        });
        for local in [&[32, 1][..], &[], &[3, 16], &[96, 32]].repeat(20) {
            launch.borrow_mut()(local);
        }
        assert_eq!(entries(), 2, "a kernel that ignores its groups needs one set of versions");
    });
}

#[test]
fn versions_can_be_turned_off() {
    with_new_cache(&[("COPRTHR_VERSIONS", "0")], |entries| {
        let setup = Setup::new();
        let mut launch = sums(&setup, 20_000);
        (0..40).for_each(|_| launch(&[]));
        assert_eq!(entries(), 1);
    });
}

#[test]
fn a_version_for_distinct_buffers_is_not_used_for_one_buffer() {
    with_new_cache(&[("COPRTHR_VERSIONS", "always")], |entries| {
        let setup = Setup::new();
        let kernel = setup.kernel(SUMS, "");
        let [one, other] = [(); 2].map(|()| setup.buffer(&[1u32, 1, 1]));
        set(kernel, 0, one);
        set(kernel, 2, 3);
        for (terms, sum) in [(other, 4), (one, 10), (other, 13)] {
            set(kernel, 1, terms);
            setup.launch(kernel, 1);
            assert_eq!(setup.read::<u32>(one)[0], sum);
        }
        assert_eq!(entries(), 3);
    });
}

#[test]
fn each_format_and_sampler_gets_its_own_version() {
    with_new_cache(&[("COPRTHR_VERSIONS", "always")], |entries| {
        let setup = Setup::new();
        let source = "kernel void k(global uint *o, read_only image1d_t a, sampler_t s) {
            int x = get_global_id(0); o[x] = read_imageui(a, s, x - 1).x + read_imageui(a, s, x).x + read_imageui(a, s, x + 1).x; }";
        let (kernel, out) = (setup.kernel(source, ""), setup.buffer(&[0u32; 2]));
        set(kernel, 0, out);
        let cases = [
            (CL_UNSIGNED_INT8, CL_ADDRESS_CLAMP, [3, 3]),
            (CL_UNSIGNED_INT8, CL_ADDRESS_CLAMP_TO_EDGE, [4, 5]),
            (CL_UNSIGNED_INT16, CL_ADDRESS_CLAMP, [0x204, 0x204]),
        ];
        for (image_channel_data_type, addressing, expected) in cases {
            let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type };
            let shape = cl_image_desc {
                image_type: CL_MEM_OBJECT_IMAGE1D,
                image_width: 2,
                ..unsafe { std::mem::zeroed() }
            };
            let pixels = [1u8, 2, 3, 0].as_ptr().cast_mut().cast();
            set(
                kernel,
                1,
                create!(clCreateImage(
                    setup.context,
                    CL_MEM_COPY_HOST_PTR,
                    &format,
                    &shape,
                    pixels
                ))
                .unwrap(),
            );
            set(
                kernel,
                2,
                create!(clCreateSampler(setup.context, CL_FALSE, addressing, CL_FILTER_NEAREST))
                    .unwrap(),
            );
            setup.launch(kernel, 2);
            assert_eq!(setup.read::<u32>(out), expected);
        }
        assert_eq!(entries(), 4);
    });
}
