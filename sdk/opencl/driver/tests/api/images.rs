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

fn plane(
    setup: &Setup,
    [image_channel_order, image_channel_data_type]: [u32; 2],
    [image_width, image_height, image_row_pitch]: [usize; 3],
    buffer: cl_mem,
) -> Result<cl_mem, cl_int> {
    let format = cl_image_format { image_channel_order, image_channel_data_type };
    let shape = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width,
        image_height,
        image_row_pitch,
        buffer,
        ..unsafe { std::mem::zeroed() }
    };
    create!(clCreateImage(setup.context, 0, &format, &shape, null_mut()))
}

#[test]
fn grey_and_depth_images_over_a_buffer_have_their_channels_and_borders() {
    let setup = Setup::new();
    let pixels = setup.buffer(&[0.5f32, 9.0, 0.25, 9.0]);
    let cases = [
        (CL_INTENSITY, "image2d_t", [0.25; 4], [0.0; 4]),
        (CL_LUMINANCE, "image2d_t", [0.25, 0.25, 0.25, 1.0], [0.0, 0.0, 0.0, 1.0]),
        (CL_DEPTH, "image2d_depth_t", [0.25; 4], [0.0; 4]),
    ];
    for (order, ty, inside, border) in cases {
        let source = format!(
            "kernel void k(global float4 *out, read_only {ty} image) {{
                const sampler_t clamp = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
                out[get_global_id(0)] = read_imagef(image, clamp, (int2)(get_global_id(0), 1)); }}"
        );
        let (kernel, out) = (setup.kernel(&source, ""), setup.buffer(&[[7f32; 4]; 2]));
        set(kernel, 0, out);
        set(kernel, 1, plane(&setup, [order, CL_FLOAT], [1, 2, 8], pixels).unwrap());
        setup.launch(kernel, 2);
        assert_eq!(setup.read::<[f32; 4]>(out), [inside, border], "{ty}");
    }
    assert_eq!(plane(&setup, [CL_R, CL_FLOAT], [1, 3, 8], pixels), Err(CL_INVALID_IMAGE_SIZE));
}

#[test]
fn every_srgb_byte_is_read_as_linear_and_written_back() {
    let setup = Setup::new();
    let bytes = Vec::from_iter((0..=255u8).map(|byte| [byte, 0, 255, byte]));
    let (from, to, shape) = (setup.buffer(&bytes), setup.buffer(&[0u32; 256]), [256, 1, 0]);
    let linear = plane(&setup, [CL_RGBA, CL_UNORM_INT8], shape, from).unwrap();
    let source =
        "kernel void k(global float4 *out, read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(to, at, out[at.x] = read_imagef(from, at)); }";
    let (kernel, out) = (setup.kernel(source, ""), setup.buffer(&[[0f32; 4]; 256]));
    set(kernel, 0, out);
    set(kernel, 1, plane(&setup, [CL_sRGBA, CL_UNORM_INT8], shape, linear).unwrap());
    set(kernel, 2, plane(&setup, [CL_sBGRA, CL_UNORM_INT8], shape, to).unwrap());
    setup.launch(kernel, 256);
    let [red, green, blue, alpha] = setup.read::<[f32; 4]>(out)[128];
    assert!((red - 0.215_860_5).abs() < 1e-6 && (alpha - 128.0 / 255.0).abs() < 1e-6);
    assert_eq!([green, blue], [0.0, 1.0]);
    let swapped = Vec::from_iter(bytes.iter().map(|&[r, g, b, a]| [b, g, r, a]));
    assert_eq!(setup.read::<[u8; 4]>(to), swapped);
    let mismatch = plane(&setup, [CL_sBGRA, CL_UNORM_INT8], shape, linear);
    assert_eq!(mismatch, Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
}
