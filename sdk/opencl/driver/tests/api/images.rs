//! Images and samplers. A device without them must refuse to make them.

use crate::support::*;

const RGBA8: cl_image_format =
    cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT8 };

fn image(
    setup: &Setup,
    image_type: cl_mem_object_type,
    [width, height, layers]: [usize; 3],
) -> Result<cl_mem, cl_int> {
    let (image_width, image_height, image_depth, image_array_size) =
        (width, height, layers, layers);
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size,
        ..unsafe { std::mem::zeroed() }
    };
    create!(clCreateImage(setup.context, 0, &RGBA8, &description, null_mut()))
}

#[test]
fn pixels_move_between_images_of_different_shapes() {
    let setup = Setup::new();
    let lines = image(&setup, CL_MEM_OBJECT_IMAGE1D_ARRAY, [4, 0, 3]).unwrap();
    let volume = image(&setup, CL_MEM_OBJECT_IMAGE3D, [3, 2, 2]).unwrap();
    let (pixels, zero) = ((0..12).collect::<Vec<u32>>(), [0; 3]);
    ok!(clEnqueueWriteImage(
        setup.queue,
        lines,
        CL_TRUE,
        zero.as_ptr(),
        [4, 3, 1].as_ptr(),
        0,
        0,
        pixels.as_ptr().cast(),
        0,
        null(),
        null_mut()
    ));
    ok!(clEnqueueFillImage(
        setup.queue,
        volume,
        [99u32, 0, 0, 0].as_ptr().cast(),
        zero.as_ptr(),
        [3, 2, 2].as_ptr(),
        0,
        null(),
        null_mut()
    ));
    let copy = |region: [usize; 3]| {
        cl!(clEnqueueCopyImage(
            setup.queue,
            lines,
            volume,
            [1, 1, 0].as_ptr(),
            [1, 0, 1].as_ptr(),
            region.as_ptr(),
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!(
        [[2, 2, 1], [3, 2, 1], [2, 0, 1]].map(copy),
        [CL_SUCCESS, CL_INVALID_VALUE, CL_INVALID_VALUE]
    );
    let buffer = setup.buffer(&pixels);
    ok!(clEnqueueCopyImageToBuffer(
        setup.queue,
        volume,
        buffer,
        zero.as_ptr(),
        [3, 2, 2].as_ptr(),
        0,
        0,
        null(),
        null_mut()
    ));
    assert_eq!(setup.read::<u32>(buffer), [99, 99, 99, 99, 99, 99, 99, 5, 6, 99, 9, 10]);
    assert_eq!(image(&setup, CL_MEM_OBJECT_IMAGE2D, [1 << 20, 1, 0]), Err(CL_INVALID_IMAGE_SIZE));
}

#[test]
fn a_kernel_samples_an_image_in_the_programs_memory() {
    let setup = Setup::new();
    let mut rows = [1u32, 2, 0, 3, 4, 0];
    let image = create!(clCreateImage2D(
        setup.context,
        CL_MEM_USE_HOST_PTR,
        &RGBA8,
        2,
        2,
        12,
        rows.as_mut_ptr().cast()
    ))
    .unwrap();
    let sampler = create!(clCreateSampler(
        setup.context,
        CL_FALSE,
        CL_ADDRESS_CLAMP_TO_EDGE,
        CL_FILTER_NEAREST
    ))
    .unwrap();
    let source = "kernel void k(global uint* out, read_only image2d_t image, sampler_t sampler) {
        out[get_global_id(0)] = read_imageui(image, sampler, (int2)(get_global_id(0), 1)).x;
    }";
    let (kernel, buffer) = (setup.kernel(source, ""), setup.buffer(&[0u32; 3]));
    [buffer, image, sampler]
        .into_iter()
        .zip(0..)
        .for_each(|(handle, index)| set(kernel, index, handle));
    setup.launch(kernel, 3);
    assert_eq!(setup.read::<u32>(buffer), [3, 4, 4]);
}
