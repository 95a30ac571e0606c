// Reads and writes one pixel in any format. A format is the same for all work-items, so its tests
// stay scalar branches in widened code.

// coprthr_abi::call::ImageDescriptor
typedef struct {
  __global uchar *data;
  size_t row_pitch, slice_pitch;
  int width, height, depth, array_size;
  uint order, type, pixel_bytes;
} Descriptor;
typedef const __constant Descriptor *Image;

HELPER uint channel_count(Image image) {
  return image->order == CLK_R ? 1 : image->order == CLK_RG ? 2 : 4;
}

HELPER uint channel_bits(Image image) { return 8 * image->pixel_bytes >> channel_count(image) / 2; }

HELPER __global uchar *pixel_address(Image image, int3 at) {
  return image->data + at.z * image->slice_pitch + at.y * image->row_pitch + (size_t)at.x * image->pixel_bytes;
}

typedef uint unaligned_word __attribute__((aligned(1)));
typedef ushort unaligned_halfword __attribute__((aligned(1)));

// Each channel's bits, in RGBA order. Missing channels are zero.
HELPER uint4 load_channels(Image image, int3 at) {
  __global uchar *p = pixel_address(image, at);
  __global unaligned_word *words = (__global unaligned_word *)p;
  uint bytes = image->pixel_bytes, bits = channel_bits(image);
  uint4 raw = (uint4)(bytes >= 4 ? words[0] : bytes == 2 ? *(__global unaligned_halfword *)p : *p, 0, 0, 0);
  if (bytes >= 8) raw.y = words[1];
  if (bytes == 16) raw.zw = (uint2)(words[2], words[3]);
  if (bits == 16) raw = raw.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff;
  if (bits == 8) raw = raw.xxxx >> (uint4)(0, 8, 16, 24) & 0xff;
  return image->order == CLK_BGRA ? raw.zyxw : raw;
}

// Each channel must fit its bits.
HELPER void store_channels(Image image, int3 at, uint4 raw) {
  __global uchar *p = pixel_address(image, at);
  __global unaligned_word *words = (__global unaligned_word *)p;
  uint bytes = image->pixel_bytes, bits = channel_bits(image);
  if (image->order == CLK_BGRA) raw = raw.zyxw;
  if (bits == 16) raw.xy = raw.xz | raw.yw << 16;
  if (bits == 8) raw.x |= raw.y << 8 | raw.z << 16 | raw.w << 24;
  if (bytes >= 4) words[0] = raw.x;
  else if (bytes == 2) *(__global unaligned_halfword *)p = raw.x;
  else *p = raw.x;
  if (bytes >= 8) words[1] = raw.y;
  if (bytes == 16) words[2] = raw.z, words[3] = raw.w;
}

HELPER uint all_ones(Image image) { return ~0u >> (32 - channel_bits(image)); }
HELPER bool is_signed_fraction(Image image) { return (image->type == CLK_SNORM_INT8) | (image->type == CLK_SNORM_INT16); }

HELPER uint4 decode_uint(Image image, uint4 raw) { return (uint4)(raw.xyz, pick(channel_count(image) == 4, raw.w, 1u)); }

HELPER int4 decode_int(Image image, uint4 raw) {
  int unused = 32 - channel_bits(image);
  return as_int4(decode_uint(image, raw) << unused) >> unused;
}

HELPER float4 decode_float(Image image, uint4 raw) {
  float4 color;
  if (image->type == CLK_FLOAT) color = as_float4(raw);
  else if (image->type == CLK_HALF_FLOAT) color = __builtin_convertvector(as_half4(__builtin_convertvector(raw, ushort4)), float4);
  else if (is_signed_fraction(image)) color = max(__builtin_convertvector(decode_int(image, raw), float4) * (1.0f / (all_ones(image) / 2)), -1.0f);
  else color = __builtin_convertvector(as_int4(raw), float4) * (1.0f / all_ones(image));
  return (float4)(color.xyz, pick(channel_count(image) == 4, color.w, 1.0f));
}

HELPER half4 decode_half(Image image, uint4 raw) { return __builtin_convertvector(decode_float(image, raw), half4); }

HELPER uint4 encode(Image image, uint4 color) { return min(color, all_ones(image)); }

HELPER uint4 encode(Image image, int4 color) {
  int greatest = all_ones(image) / 2;
  return as_uint4(clamp(color, ~greatest, greatest)) & all_ones(image);
}

HELPER uint4 encode(Image image, float4 color) {
  if (image->type == CLK_FLOAT) return as_uint4(color);
  if (image->type == CLK_HALF_FLOAT) return __builtin_convertvector(as_ushort4(__builtin_convertvector(color, half4)), uint4);
  bool has_sign = is_signed_fraction(image);
  color = clamp(color == color ? color : 0.0f, pick(has_sign, -1.0f, 0.0f), 1.0f) * (float)(all_ones(image) >> has_sign);
  return as_uint4(__builtin_convertvector(__builtin_elementwise_rint(color), int4)) & all_ones(image);
}

HELPER uint4 encode(Image image, half4 color) { return encode(image, __builtin_convertvector(color, float4)); }
