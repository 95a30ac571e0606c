// Reads and writes one pixel in any format. A format is the same for all work-items, so its tests
// stay scalar branches in widened code, and fold away in a version for one format.

#include "srgb.h"

// coprthr_abi::call::ImageDescriptor
typedef struct {
  __global uchar *data;
  size_t row_pitch, slice_pitch;
  int width, height, depth, array_size;
  uint order, type, pixel_bytes;
} Descriptor;
typedef const __constant Descriptor *Image;

// A load from the descriptor, which the compiler knows never to change. The last argument gives the type.
#define DECLARE_FIELD(T) __attribute__((overloadable, const)) T __coprthr_image_field(Image, int, T);
DECLARE_FIELD(__global uchar *) DECLARE_FIELD(ulong) DECLARE_FIELD(int) DECLARE_FIELD(uint)
#define FIELD(name) __coprthr_image_field(image, __builtin_offsetof(Descriptor, name), (__typeof__(+image->name))0)

// The order, the type and the bytes of a pixel. It is passed on its own, so that inlining sees constants.
typedef uint3 Format;
#define ORDER format.x
#define CHANNEL_TYPE format.y
#define PIXEL_BYTES format.z

HELPER Format format_of(Image image) { return (Format)(FIELD(order), FIELD(type), FIELD(pixel_bytes)); }

HELPER bool is_grey(Format format) { return (ORDER == CLK_INTENSITY) | (ORDER == CLK_LUMINANCE); }
HELPER bool is_srgb(Format format) { return (ORDER == CLK_sRGBA) | (ORDER == CLK_sBGRA); }
HELPER bool is_blue_first(Format format) { return (ORDER == CLK_BGRA) | (ORDER == CLK_sBGRA); }

HELPER uint channel_count(Format format) {
  return pick((ORDER == CLK_R) | (ORDER == CLK_DEPTH) | is_grey(format), 1, pick(ORDER == CLK_RG, 2, 4));
}

HELPER uint channel_bits(Format format) { return 8 * PIXEL_BYTES >> channel_count(format) / 2; }

HELPER __global uchar *pixel_address(Image image, Format format, int3 at) {
  __global uchar *data = __coprthr_image_field(image, __builtin_offsetof(Descriptor, data), (__global uchar *)0);
  return data + at.z * FIELD(slice_pitch) + at.y * FIELD(row_pitch) + (size_t)at.x * PIXEL_BYTES;
}

typedef uint unaligned_word __attribute__((aligned(1)));
typedef ushort unaligned_halfword __attribute__((aligned(1)));

// Each channel's bits, in RGBA order. Missing channels are zero.
HELPER uint4 load_channels(Image image, Format format, int3 at) {
  __global uchar *p = pixel_address(image, format, at);
  __global unaligned_word *words = (__global unaligned_word *)p;
  uint bytes = PIXEL_BYTES, bits = channel_bits(format);
  uint4 raw = (uint4)(bytes >= 4 ? words[0] : bytes == 2 ? *(__global unaligned_halfword *)p : *p, 0, 0, 0);
  if (bytes >= 8) raw.y = words[1];
  if (bytes == 16) raw.zw = (uint2)(words[2], words[3]);
  if (bits == 16) raw = raw.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff;
  if (bits == 8) raw = raw.xxxx >> (uint4)(0, 8, 16, 24) & 0xff;
  return is_blue_first(format) ? raw.zyxw : raw;
}

// Each channel must fit its bits.
HELPER void store_channels(Image image, Format format, int3 at, uint4 raw) {
  __global uchar *p = pixel_address(image, format, at);
  __global unaligned_word *words = (__global unaligned_word *)p;
  uint bytes = PIXEL_BYTES, bits = channel_bits(format);
  if (is_blue_first(format)) raw = raw.zyxw;
  if (bits == 16) raw.xy = raw.xz | raw.yw << 16;
  if (bits == 8) raw.x |= raw.y << 8 | raw.z << 16 | raw.w << 24;
  if (bytes >= 4) words[0] = raw.x;
  else if (bytes == 2) *(__global unaligned_halfword *)p = raw.x;
  else *p = raw.x;
  if (bytes >= 8) words[1] = raw.y;
  if (bytes == 16) words[2] = raw.z, words[3] = raw.w;
}

HELPER uint all_ones(Format format) { return ~0u >> (32 - channel_bits(format)); }
HELPER bool is_signed_fraction(Format format) { return (CHANNEL_TYPE == CLK_SNORM_INT8) | (CHANNEL_TYPE == CLK_SNORM_INT16); }

HELPER uint4 decode_uint(Format format, uint4 raw) { return (uint4)(raw.xyz, pick(channel_count(format) == 4, raw.w, 1u)); }

HELPER int4 decode_int(Format format, uint4 raw) {
  int unused = 32 - channel_bits(format);
  return as_int4(decode_uint(format, raw) << unused) >> unused;
}

HELPER float4 decode_float(Format format, uint4 raw) {
  float4 color;
  if (CHANNEL_TYPE == CLK_FLOAT) color = as_float4(raw);
  else if (CHANNEL_TYPE == CLK_HALF_FLOAT) color = __builtin_convertvector(as_half4(__builtin_convertvector(raw, ushort4)), float4);
  else if (is_signed_fraction(format)) color = max(__builtin_convertvector(decode_int(format, raw), float4) * (1.0f / (all_ones(format) / 2)), -1.0f);
  else color = __builtin_convertvector(as_int4(raw), float4) * (1.0f / all_ones(format));
  if (is_srgb(format)) color.xyz = (float3)(FROM_SRGB[raw.x & 255], FROM_SRGB[raw.y & 255], FROM_SRGB[raw.z & 255]);
  if (is_grey(format)) color = color.xxxx;
  return (float4)(color.xyz, pick((channel_count(format) == 4) | (ORDER == CLK_INTENSITY), color.w, 1.0f));
}

HELPER half4 decode_half(Format format, uint4 raw) { return __builtin_convertvector(decode_float(format, raw), half4); }

HELPER uint4 encode(Format format, uint4 color) { return min(color, all_ones(format)); }

HELPER uint4 encode(Format format, int4 color) {
  int greatest = all_ones(format) / 2;
  return as_uint4(clamp(color, ~greatest, greatest)) & all_ones(format);
}

// A minimax fit to 1.055 x^(1/2.4) - 0.055. It is within 0.092 of a byte's step, where OpenCL allows 0.1.
HELPER float3 to_srgb(float3 x) {
  float3 root = __builtin_elementwise_sqrt(x);
  float3 curve = 0.83374084f * root + 0.29811986f * __builtin_elementwise_sqrt(root) - 0.05531393f * x - 0.07690639f;
  return x < 0.0031308f ? 12.92f * x : curve;
}

HELPER uint4 encode(Format format, float4 color) {
  if (CHANNEL_TYPE == CLK_FLOAT) return as_uint4(color);
  if (CHANNEL_TYPE == CLK_HALF_FLOAT) return __builtin_convertvector(as_ushort4(__builtin_convertvector(color, half4)), uint4);
  bool has_sign = is_signed_fraction(format);
  color = clamp(color == color ? color : 0.0f, pick(has_sign, -1.0f, 0.0f), 1.0f);
  if (is_srgb(format)) color.xyz = to_srgb(color.xyz);
  color *= (float)(all_ones(format) >> has_sign);
  return as_uint4(__builtin_convertvector(__builtin_elementwise_rint(color), int4)) & all_ones(format);
}

HELPER uint4 encode(Format format, half4 color) { return encode(format, __builtin_convertvector(color, float4)); }
