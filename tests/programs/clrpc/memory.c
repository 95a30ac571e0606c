/* Buffers and images, in shapes that the protocol cuts into chunks in different ways. */
#include "device.h"

enum { BYTES = 6 << 20 };

static void expect(cl_mem buffer, const void* expected, size_t bytes)
{
    void* found = malloc(bytes);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, found, NO_EVENTS));
    CHECK(memcmp(found, expected, bytes) == 0);
    free(found);
}

static void copy_box(char* to, size_t to_row, size_t to_slice, const char* from, size_t row, size_t slice,
                     const size_t* size)
{
    for (size_t z = 0; z < size[2]; z++)
        for (size_t y = 0; y < size[1]; y++)
            memcpy(to + y * to_row + z * to_slice, from + y * row + z * slice, size[0]);
}

static void boxes(void)
{
    const size_t sizes[][3] = {{5, 3, 2}, {300001, 2, 2}, {1000, 700, 2}, {100, 100, 90}};
    for (int i = 0; i < 4; i++) {
        const size_t *size = sizes[i], zero[3] = {0, 0, 0}, at[3] = {3, 1, 1};
        size_t row = size[0] + 7, slice = row * (size[1] + 1), host_row = size[0] + 2;
        size_t host_slice = host_row * size[1], corner = 3 + row + slice;
        char *model = noise(BYTES, i), *host = noise(BYTES, 9), *back = calloc(BYTES, 1);
        char* expected = calloc(BYTES, 1);
        cl_mem buffer = buffer_of(BYTES, model), other = buffer_of(BYTES, expected);
        OK(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, at, zero, size, row, slice, host_row, host_slice,
                                    host, NO_EVENTS));
        OK(clEnqueueReadBufferRect(queue, buffer, CL_FALSE, at, zero, size, row, slice, host_row, host_slice,
                                   back, NO_EVENTS));
        OK(clEnqueueCopyBufferRect(queue, buffer, other, at, zero, size, row, slice, host_row, host_slice,
                                   NO_EVENTS));
        copy_box(model + corner, row, slice, host, host_row, host_slice, size);
        copy_box(expected, host_row, host_slice, host, host_row, host_slice, size);
        expect(buffer, model, BYTES);
        expect(other, expected, BYTES);
        CHECK(memcmp(back, expected, BYTES) == 0);
        OK(clReleaseMemObject(buffer) | clReleaseMemObject(other));
        free(model), free(host), free(back), free(expected);
    }
}

static void a_write_sends_what_an_earlier_read_brought(void)
{
    char *data = noise(BYTES, 1), *between = calloc(BYTES, 1);
    cl_mem from = buffer_of(BYTES, data), to = buffer_of(BYTES, NULL);
    OK(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, BYTES, between, NO_EVENTS));
    OK(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, BYTES, between, NO_EVENTS));
    expect(to, data, BYTES);
}

static void parts_fills_and_maps(void)
{
    static cl_int model[4096];
    cl_int seven = 7;
    cl_buffer_region region = {4096, 1024};
    cl_mem whole = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof model, calloc(sizeof model, 1), NULL);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    cl_kernel add = kernel_of("kernel void k(global int* a) { a[get_global_id(0)] += get_global_id(0); }");
    OK(clEnqueueFillBuffer(queue, part, &seven, 4, 0, 1024, NO_EVENTS));
    ARG(add, 0, part);
    OK(launch(add, 256, NULL));
    cl_int* mapped = clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 40, 8, NO_EVENTS, NULL);
    CHECK(mapped && mapped[0] == 17 && mapped[1] == 18);
    mapped[1] = -1;
    OK(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS));
    OK(clEnqueueCopyBuffer(queue, part, whole, 0, 0, 8, NO_EVENTS));
    for (int i = 0; i < 256; i++)
        model[1024 + i] = i == 11 ? -1 : 7 + i;
    model[0] = 7, model[1] = 8;
    expect(whole, model, sizeof model);
}

static const cl_image_format FORMAT = {CL_RGBA, CL_UNSIGNED_INT8};

/* `region` is the whole image, in the coordinates of its type. */
static void image_of(cl_mem_object_type type, size_t width, size_t height, size_t depth)
{
    size_t region[3] = {width, height, depth}, size[3] = {4 * width, height, depth}, zero[3] = {0, 0, 0};
    size_t row = 4 * width + 16, slice = row * height, bytes = 4 * width * height * depth;
    int has_layers_as_rows = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    cl_image_desc shape = {.image_type = type, .image_width = width, .image_height = height, .image_depth = depth,
                           .image_array_size = has_layers_as_rows ? height : depth};
    cl_mem copy = clCreateImage(context, 0, &FORMAT, &shape, NULL, NULL), buffer = buffer_of(bytes, NULL);
    char *padded = noise(slice * depth, 3), *tight = malloc(bytes), *back = malloc(bytes);
    shape.image_row_pitch = row;
    shape.image_slice_pitch = depth > 1 ? slice : has_layers_as_rows ? row : 0;
    cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &FORMAT, &shape, padded, NULL);
    CHECK(image && copy);
    copy_box(tight, 4 * width, 4 * width * height, padded, row, slice, size);

    cl_uint colour[4] = {1, 2, 3, 4};
    size_t last[3] = {width - 2, height - 1, depth - 1}, two[3] = {2, 1, 1};
    OK(clEnqueueFillImage(queue, image, colour, last, two, NO_EVENTS));
    memcpy(tight + bytes - 8, "\1\2\3\4\1\2\3\4", 8);
    OK(clEnqueueCopyImage(queue, image, copy, zero, zero, region, NO_EVENTS));
    OK(clEnqueueCopyImageToBuffer(queue, copy, buffer, zero, region, 0, NO_EVENTS));
    expect(buffer, tight, bytes);
    OK(clEnqueueFillImage(queue, image, colour, zero, region, NO_EVENTS));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, zero, region, 0, 0, back, NO_EVENTS));
    CHECK(memcmp(back, "\1\2\3\4", 4) == 0 && memcmp(back, back + 4, bytes - 4) == 0);
    OK(clEnqueueCopyBufferToImage(queue, buffer, image, 0, zero, region, NO_EVENTS));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, zero, region, 0, 0, back, NO_EVENTS));
    CHECK(memcmp(back, tight, bytes) == 0);
}

static void kernels_take_images_and_samplers(void)
{
    unsigned char pixels[2][2][4] = {{{1}, {2}}, {{3}, {4}}}, line[4][4] = {{10}, {20}, {30}, {40}};
    cl_image_desc plane = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 2};
    cl_image_desc over = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4};
    over.buffer = buffer_of(sizeof line, line);
    cl_mem in = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &FORMAT, &plane, pixels, NULL);
    cl_mem out = clCreateImage(context, CL_MEM_WRITE_ONLY, &FORMAT, &plane, NULL, NULL);
    cl_mem added = clCreateImage(context, 0, &FORMAT, &over, NULL, NULL);
    cl_sampler edge = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_kernel shift = kernel_of(
        "kernel void k(read_only image2d_t in, sampler_t s, read_only image1d_buffer_t b, write_only image2d_t out) {"
        "  int i = get_global_id(0); int2 at = (int2)(i % 2, i / 2);"
        "  write_imageui(out, at, read_imageui(in, s, at + (int2)(1, 0)) + read_imageui(b, i)); }"
        "kernel void has_no_parameters() {}");
    ARG(shift, 0, in);
    ARG(shift, 1, edge);
    ARG(shift, 2, added);
    ARG(shift, 3, out);
    OK(launch(shift, 4, NULL));
    size_t zero[3] = {0, 0, 0}, all[3] = {2, 2, 1}, row;
    unsigned char* found = clEnqueueMapImage(queue, out, CL_TRUE, CL_MAP_READ, zero, all, &row, NULL, NO_EVENTS, NULL);
    CHECK(found && found[0] == 12 && found[4] == 22 && found[row] == 34 && found[row + 4] == 44);
}

int main(void)
{
    open_device();
    boxes();
    a_write_sends_what_an_earlier_read_brought();
    parts_fills_and_maps();
    image_of(CL_MEM_OBJECT_IMAGE1D, 50, 1, 1);
    image_of(CL_MEM_OBJECT_IMAGE1D_ARRAY, 50, 7, 1);
    image_of(CL_MEM_OBJECT_IMAGE2D, 500, 300, 1);
    image_of(CL_MEM_OBJECT_IMAGE2D_ARRAY, 20, 10, 3);
    image_of(CL_MEM_OBJECT_IMAGE3D, 70, 60, 50);
    kernels_take_images_and_samplers();
    return PASSED();
}
