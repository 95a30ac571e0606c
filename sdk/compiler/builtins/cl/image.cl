#include "library.h"

#include "pixel.h"

#define ADDRESS_MODE(sampler) (sampler & 0xe)

HELPER int3 extent(Image image) { return (int3)(FIELD(width), FIELD(height), FIELD(depth) * FIELD(array_size)); }

// A pixel outside the image is never touched: it reads as the nearest edge or as the border.
HELPER uint4 fetch(Image image, Format format, uint sampler, int3 at) {
  // Without a sign, so that a coordinate which the image's type lacks stays a constant 0.
  int3 inside = as_int3(min(as_uint3(max(at, 0)), as_uint3(extent(image) - 1)));
  uint4 raw = load_channels(image, format, inside);
  bool is_outside = (at.x != inside.x) | (at.y != inside.y) | (at.z != inside.z);
  return ((ADDRESS_MODE(sampler) == CLK_ADDRESS_CLAMP) & is_outside) ? (uint4)0 : raw;
}

HELPER void put(Image image, Format format, int3 at, uint4 raw) {
  uint3 place = as_uint3(at), size = as_uint3(extent(image));
  if ((place.x < size.x) & (place.y < size.y) & (place.z < size.z)) store_channels(image, format, at, raw);
}

// A coordinate in pixels.
HELPER float position(uint sampler, float s, int size) {
  if (ADDRESS_MODE(sampler) == CLK_ADDRESS_REPEAT) s -= floor(s);
  if (ADDRESS_MODE(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) s = fabs(s - 2 * rint(s / 2));
  return clamp(sampler & CLK_NORMALIZED_COORDS_TRUE ? s * size : s, -2.0f, size + 2.0f);
}

HELPER int wrapped(uint sampler, int index, int size) {
  return ADDRESS_MODE(sampler) == CLK_ADDRESS_REPEAT ? pick(index < 0, index + size, pick(index >= size, index - size, index)) : index;
}

// The first `dims` coordinates are sampled. `layer` is that of an array, or 0.
HELPER int3 pixel_at(Image image, uint sampler, int dims, float3 at, int layer) {
  int3 index = __builtin_convertvector(floor(at), int3);
  return (int3)(wrapped(sampler, index.x, FIELD(width)), dims > 1 ? wrapped(sampler, index.y, FIELD(height)) : 0,
                dims > 2 ? wrapped(sampler, index.z, FIELD(depth)) : layer);
}

HELPER float3 positions(Image image, uint sampler, float3 s) {
  return (float3)(position(sampler, s.x, FIELD(width)), position(sampler, s.y, FIELD(height)), position(sampler, s.z, FIELD(depth)));
}

HELPER uint4 nearest(Image image, Format format, uint sampler, int dims, float3 s, int layer) {
  return fetch(image, format, sampler, pixel_at(image, sampler, dims, positions(image, sampler, s), layer));
}

HELPER float4 sample_float(Image image, Format format, uint sampler, int dims, float3 s, int layer) {
  if (!(sampler & CLK_FILTER_LINEAR)) return decode_float(format, nearest(image, format, sampler, dims, s, layer));
  float3 at = positions(image, sampler, s) - 0.5f, first = floor(at);
  float4 color = 0;
#pragma nounroll
  for (int corner = 0; corner < 1 << dims; corner++) {
    int3 far = -((int3)corner >> (int3)(0, 1, 2) & 1);
    float3 share = far ? at - first : 1 - (at - first);
    float weight = share.x * (dims > 1 ? share.y : 1) * (dims > 2 ? share.z : 1);
    color += weight * decode_float(format, fetch(image, format, sampler, pixel_at(image, sampler, dims, far ? first + 1 : first, layer)));
  }
  return color;
}

#define SAMPLE_NEAREST(T)                                                                                    \
  HELPER T##4 sample_##T(Image image, Format format, uint sampler, int dims, float3 s, int layer) {          \
    return decode_##T(format, nearest(image, format, sampler, dims, s, layer));                              \
  }
SAMPLE_NEAREST(int)
SAMPLE_NEAREST(uint)

HELPER half4 sample_half(Image image, Format format, uint sampler, int dims, float3 s, int layer) {
  return __builtin_convertvector(sample_float(image, format, sampler, dims, s, layer), half4);
}

HELPER int layer_of(Image image, int layer) { return min((uint)max(layer, 0), (uint)FIELD(array_size) - 1); }
HELPER int layer_of(Image image, float layer) { return rint(clamp(layer, 0.0f, FIELD(array_size) - 1.0f)); }

HELPER int size_of(Image image, int which) { return which == 0 ? FIELD(width) : which == 1 ? FIELD(height) : which == 2 ? FIELD(depth) : FIELD(array_size); }

// The compiler knows these by their names. It calls one copy of each where a kernel has many accesses.
#define ACCESSORS(T)                                                                                         \
  HELPER T##4 __coprthr_pixel_read_##T(Image image, Format format, uint sampler, int3 at) {                  \
    return decode_##T(format, fetch(image, format, sampler, at));                                            \
  }                                                                                                          \
  HELPER T##4 __coprthr_pixel_sample_##T(Image image, Format format, uint sampler, int dims, float3 s, int layer) { \
    return sample_##T(image, format, sampler, dims, s, layer);                                               \
  }                                                                                                          \
  HELPER void __coprthr_pixel_write(Image image, Format format, int3 at, T##4 color) {                       \
    put(image, format, at, encode(format, color));                                                           \
  }
ACCESSORS(float) ACCESSORS(int) ACCESSORS(uint) ACCESSORS(half)

// The compiler gives these their argument back, as an address or as bits.
#define UNWRAP __attribute__((overloadable, const))
UNWRAP Image __coprthr_unwrap(sampler_t);
#define IMAGE __coprthr_unwrap(image)
#define FORMAT format_of(IMAGE)
#define SAMPLER (uint)(size_t)__coprthr_unwrap(sampler)

// M(type, dimensions, coordinate width, the coordinate's x, y and z, its layer, ...)
#define SAMPLED_TYPES(M, ...)                                                                                \
  M(image1d_t, 1, , (at, 0, 0), 0, __VA_ARGS__) M(image1d_array_t, 1, 2, (at.x, 0, 0), at.y, __VA_ARGS__)    \
  M(image2d_t, 2, 2, (at, 0), 0, __VA_ARGS__) M(image2d_array_t, 2, 4, (at.xy, 0), at.z, __VA_ARGS__)        \
  M(image3d_t, 3, 4, (at.xyz), 0, __VA_ARGS__)
#define IMAGE_TYPES(M, ...) SAMPLED_TYPES(M, __VA_ARGS__) M(image1d_buffer_t, 1, , (at, 0, 0), 0, __VA_ARGS__)
#define DEPTH_TYPES(M, ...)                                                                                  \
  M(image2d_depth_t, 2, 2, (at, 0), 0, __VA_ARGS__) M(image2d_array_depth_t, 2, 4, (at.xy, 0), at.z, __VA_ARGS__)
#define WHOLE_PIXEL(place, layer) ((int3)place + (int3)(0, 0, layer))

#define QUERIES(TYPE, dims, N, place, layer, ACCESS)                                                         \
  UNWRAP Image __coprthr_unwrap(ACCESS TYPE);                                                                \
  BUILTIN int get_image_width(ACCESS TYPE image) { return size_of(IMAGE, 0); }                               \
  BUILTIN int get_image_height(ACCESS TYPE image) { return size_of(IMAGE, 1); }                              \
  BUILTIN int get_image_depth(ACCESS TYPE image) { return size_of(IMAGE, 2); }                               \
  BUILTIN size_t get_image_array_size(ACCESS TYPE image) { return size_of(IMAGE, 3); }                       \
  BUILTIN int get_image_channel_order(ACCESS TYPE image) { return format_of(IMAGE).x; }                      \
  BUILTIN int get_image_channel_data_type(ACCESS TYPE image) { return format_of(IMAGE).y; }
#define ALL_QUERIES(ACCESS)                                                                                  \
  IMAGE_TYPES(QUERIES, ACCESS) DEPTH_TYPES(QUERIES, ACCESS)                                                  \
  BUILTIN int2 get_image_dim(ACCESS image2d_t image) { return extent(IMAGE).xy; }                            \
  BUILTIN int2 get_image_dim(ACCESS image2d_array_t image) { return extent(IMAGE).xy; }                      \
  BUILTIN int2 get_image_dim(ACCESS image2d_depth_t image) { return extent(IMAGE).xy; }                      \
  BUILTIN int2 get_image_dim(ACCESS image2d_array_depth_t image) { return extent(IMAGE).xy; }                \
  BUILTIN int4 get_image_dim(ACCESS image3d_t image) { return (int4)(extent(IMAGE), 0); }

ALL_QUERIES(read_only)
ALL_QUERIES(write_only)
ALL_QUERIES(read_write)

#define SAMPLED_READS(TYPE, dims, N, place, layer, T, suffix)                                                \
  BUILTIN T##4 read_image##suffix(read_only TYPE image, sampler_t sampler, int##N at) {                      \
    return __coprthr_pixel_read_##T(IMAGE, FORMAT, SAMPLER, WHOLE_PIXEL(place, layer_of(IMAGE, layer)));     \
  }                                                                                                          \
  BUILTIN T##4 read_image##suffix(read_only TYPE image, sampler_t sampler, float##N at) {                    \
    return __coprthr_pixel_sample_##T(IMAGE, FORMAT, SAMPLER, dims, (float3)place, layer_of(IMAGE, layer));  \
  }
#define READ(TYPE, dims, N, place, layer, T, suffix, ACCESS)                                                 \
  BUILTIN T##4 read_image##suffix(ACCESS TYPE image, int##N at) {                                            \
    return __coprthr_pixel_read_##T(IMAGE, FORMAT, CLK_ADDRESS_NONE, WHOLE_PIXEL(place, layer));             \
  }
#define WRITE(TYPE, dims, N, place, layer, T, suffix, ACCESS)                                                \
  BUILTIN void write_image##suffix(ACCESS TYPE image, int##N at, T##4 color) {                               \
    __coprthr_pixel_write(IMAGE, FORMAT, WHOLE_PIXEL(place, layer), color);                                  \
  }
#define ACCESSES(T, suffix)                                                                                  \
  SAMPLED_TYPES(SAMPLED_READS, T, suffix)                                                                    \
  IMAGE_TYPES(READ, T, suffix, read_only) IMAGE_TYPES(READ, T, suffix, read_write)                           \
  IMAGE_TYPES(WRITE, T, suffix, write_only) IMAGE_TYPES(WRITE, T, suffix, read_write)

ACCESSES(float, f)
ACCESSES(int, i)
ACCESSES(uint, ui)
ACCESSES(half, h)

// A depth is the first channel alone.
#define SAMPLED_DEPTH(TYPE, dims, N, place, layer, ...)                                                      \
  BUILTIN float read_imagef(read_only TYPE image, sampler_t sampler, int##N at) {                            \
    return __coprthr_pixel_read_float(IMAGE, FORMAT, SAMPLER, WHOLE_PIXEL(place, layer_of(IMAGE, layer))).x; \
  }                                                                                                          \
  BUILTIN float read_imagef(read_only TYPE image, sampler_t sampler, float##N at) {                          \
    return __coprthr_pixel_sample_float(IMAGE, FORMAT, SAMPLER, dims, (float3)place, layer_of(IMAGE, layer)).x; \
  }
#define READ_DEPTH(TYPE, dims, N, place, layer, ACCESS)                                                      \
  BUILTIN float read_imagef(ACCESS TYPE image, int##N at) {                                                  \
    return __coprthr_pixel_read_float(IMAGE, FORMAT, CLK_ADDRESS_NONE, WHOLE_PIXEL(place, layer)).x;         \
  }
#define WRITE_DEPTH(TYPE, dims, N, place, layer, ACCESS)                                                     \
  BUILTIN void write_imagef(ACCESS TYPE image, int##N at, float depth) {                                     \
    __coprthr_pixel_write(IMAGE, FORMAT, WHOLE_PIXEL(place, layer), (float4)(depth, 0, 0, 0));               \
  }

DEPTH_TYPES(SAMPLED_DEPTH)
DEPTH_TYPES(READ_DEPTH, read_only)
DEPTH_TYPES(READ_DEPTH, read_write)
DEPTH_TYPES(WRITE_DEPTH, write_only)
DEPTH_TYPES(WRITE_DEPTH, read_write)
