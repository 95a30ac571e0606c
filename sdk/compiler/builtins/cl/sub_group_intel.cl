// The shuffles and block accesses of cl_intel_subgroups, and of its char and short forms.

#include "sub_group.h"

#include "pixel.h"

#define SHUFFLES(N, T)                                                                                       \
  BUILTIN T##N intel_sub_group_shuffle(T##N x, uint lane) { return from_lane(x, lane); }                     \
  BUILTIN T##N intel_sub_group_shuffle_xor(T##N x, uint bits) { return from_lane(x, LANE ^ bits); }          \
  BUILTIN T##N intel_sub_group_shuffle_down(T##N x, T##N next, uint delta) {                                 \
    T##N near = from_lane(x, LANE + delta), far = from_lane(next, LANE + delta);                             \
    return LANE + delta < SIZE ? near : far;                                                                 \
  }                                                                                                          \
  BUILTIN T##N intel_sub_group_shuffle_up(T##N previous, T##N x, uint delta) {                               \
    T##N near = from_lane(x, LANE - delta), far = from_lane(previous, LANE - delta);                         \
    return LANE >= delta ? near : far;                                                                       \
  }
#define ALL_SHUFFLES(T, ...) ALL_WIDTHS(SHUFFLES, T)
ALL_TYPES(ALL_SHUFFLES)

#define BROADCAST(N, T) BUILTIN T##N intel_sub_group_broadcast(T##N x, uint lane) { return from_lane(x, lane); }
ALL_WIDTHS(BROADCAST, char) ALL_WIDTHS(BROADCAST, uchar) ALL_WIDTHS(BROADCAST, short) ALL_WIDTHS(BROADCAST, ushort)

__attribute__((overloadable, const)) Image __coprthr_unwrap(read_only image2d_t), __coprthr_unwrap(write_only image2d_t),
    __coprthr_unwrap(read_write image2d_t);

// A block of an image is rows of bytes, whatever its format. Outside, a read repeats the pixels at the edge.
HELPER uchar read_byte(Image image, int x, int y) {
  Format format = format_of(image);
  int size = PIXEL_BYTES, column = clamp(x & -size, 0, (FIELD(width) - 1) * size) / size;
  return pixel_address(image, format, (int3)(column, clamp(y, 0, FIELD(height) - 1), 0))[x & size - 1];
}

HELPER void write_byte(Image image, int x, int y, uchar value) {
  Format format = format_of(image);
  if ((uint)x < FIELD(width) * PIXEL_BYTES && (uint)y < FIELD(height)) pixel_address(image, format, (int3)(0, y, 0))[x] = value;
}

#define COUNT(T, N) (int)(sizeof(T##N) / sizeof(T))
#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)
#define BYTE_PLACE(T) at.x + (int)(LANE * sizeof(T)) + byte, at.y + row

#define IMAGE_READ(N, T, suffix, ACCESS)                                                                     \
  BUILTIN T##N intel_sub_group_block_read##suffix##N(ACCESS image2d_t image, int2 at) {                      \
    T##N block;                                                                                              \
    EACH(row, COUNT(T, N)) EACH(byte, (int)sizeof(T)) ((uchar *)&block)[row * sizeof(T) + byte] = read_byte(__coprthr_unwrap(image), BYTE_PLACE(T)); \
    return block;                                                                                            \
  }
#define IMAGE_WRITE(N, T, suffix, ACCESS)                                                                    \
  BUILTIN void intel_sub_group_block_write##suffix##N(ACCESS image2d_t image, int2 at, T##N block) {         \
    EACH(row, COUNT(T, N)) EACH(byte, (int)sizeof(T)) write_byte(__coprthr_unwrap(image), BYTE_PLACE(T), ((uchar *)&block)[row * sizeof(T) + byte]); \
  }
#define BLOCK(N, T, suffix)                                                                                  \
  BUILTIN T##N intel_sub_group_block_read##suffix##N(const __global T *p) {                                  \
    T##N block;                                                                                              \
    EACH(row, COUNT(T, N)) ((T *)&block)[row] = (p + row * SIZE)[LANE];                                      \
    return block;                                                                                            \
  }                                                                                                          \
  BUILTIN void intel_sub_group_block_write##suffix##N(__global T *p, T##N block) {                           \
    EACH(row, COUNT(T, N)) (p + row * SIZE)[LANE] = ((T *)&block)[row];                                      \
  }                                                                                                          \
  IMAGE_READ(N, T, suffix, read_only) IMAGE_READ(N, T, suffix, read_write)                                   \
  IMAGE_WRITE(N, T, suffix, write_only) IMAGE_WRITE(N, T, suffix, read_write)
#define BLOCKS(T, suffix) BLOCK(, T, suffix) BLOCK(2, T, suffix) BLOCK(4, T, suffix) BLOCK(8, T, suffix)

BLOCKS(uint, ) BLOCKS(uint, _ui) BLOCKS(ushort, _us) BLOCKS(uchar, _uc) BLOCK(16, uchar, _uc) BLOCKS(ulong, _ul)
