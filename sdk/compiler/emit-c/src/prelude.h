/* Generated from kernel source. It assumes a little-endian machine with a 32-bit int, on which
   conversions to signed types wrap and >> keeps the sign. */
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;
typedef float f32;
typedef double f64;

/* Kernels may read memory as any type. */
typedef u8 any_u8;
typedef u16 __attribute__((may_alias)) any_u16;
typedef u32 __attribute__((may_alias)) any_u32;
typedef u64 __attribute__((may_alias)) any_u64;
typedef f32 __attribute__((may_alias)) any_f32;
typedef f64 __attribute__((may_alias)) any_f64;

/* Addresses are integers, so that one may leave its object and come back. */
#define POINTER(address) ((void *)(uintptr_t)(address))
#define AT(type, address) (*(any_##type *)POINTER(address))
#define VOLATILE_AT(type, address) (*(volatile any_##type *)POINTER(address))

#define QUOTED(text) #text
#define EXPANDED(text) QUOTED(text)
#define SYMBOL(name) __asm__(EXPANDED(__USER_LABEL_PREFIX__) name)
#define HELPER static inline __attribute__((unused))

u32 __coprthr_cas32(void *, u32, u32);
u64 __coprthr_cas64(void *, u64, u64);
void __coprthr_fence(void);

#define FLOATING(F, U, f)                                                                    \
  F sqrt##f(F), floor##f(F), ceil##f(F), trunc##f(F), rint##f(F), round##f(F), fma##f(F, F, F); \
  HELPER U bits_of_##F(F x) { union { F number; U bits; } both; both.number = x; return both.bits; } \
  HELPER F F##_from(U x) { union { F number; U bits; } both; both.bits = x; return both.number; } \
  HELPER F abs_##F(F x) { return F##_from(bits_of_##F(x) & (U)-1 >> 1); }                    \
  HELPER F copy_sign_##F(F x, F y) {                                                         \
    return F##_from(bits_of_##F(abs_##F(x)) | (bits_of_##F(y) & ~((U)-1 >> 1)));             \
  }                                                                                          \
  /* C leaves a conversion undefined if the result does not fit. */                          \
  HELPER u32 F##_to_i32(F x) { return x >= (F)-0x1p31 && x < (F)0x1p31 ? (u32)(i32)x : 0; }  \
  HELPER u64 F##_to_i64(F x) { return x >= (F)-0x1p63 && x < (F)0x1p63 ? (u64)(i64)x : 0; }  \
  HELPER u32 F##_to_u32(F x) { return x > -1 && x < (F)0x1p32 ? (u32)x : 0; }                \
  HELPER u64 F##_to_u64(F x) { return x > -1 && x < (F)0x1p64 ? (u64)x : 0; }

FLOATING(f32, u32, f)
FLOATING(f64, u64, )

#ifdef __FP_FAST_FMAF
#define mad_f32 __builtin_fmaf
#else
#define mad_f32(x, y, z) ((f32)((x) * (y)) + (z))
#endif
#ifdef __FP_FAST_FMA
#define mad_f64 __builtin_fma
#else
#define mad_f64(x, y, z) ((f64)((x) * (y)) + (z))
#endif

HELPER f32 from_half(u32 half) {
  u32 size = half & 0x7fff, bits = (size << 13) + (112u << 23);
  if (size < 0x400) bits = bits_of_f32((f32)(i32)size * 0x1p-24f);
  if (size >= 0x7c00) bits = size << 13 | 0x7f800000;
  return f32_from(bits | (half & 0x8000) << 16);
}

/* To nearest, ties to even. Adding 0.5 rounds to a multiple of the least subnormal half. */
HELPER u32 to_half(f32 x) {
  u32 size = bits_of_f32(x) & 0x7fffffff, half = size > 0x7f800000 ? 0x7e00 : 0x7c00;
  if (size < 113u << 23) half = bits_of_f32(f32_from(size) + 0.5f) - 0x3f000000;
  else if (size < 143u << 23) half = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  return half | (bits_of_f32(x) >> 16 & 0x8000);
}

#define INTEGER(U, BITS, suffix)                                                             \
  HELPER U ones_##U(U x) { return (U)__builtin_popcount##suffix(x); }                        \
  HELPER U length_##U(U x) { return x ? BITS - (U)__builtin_clz##suffix(x) : 0; }            \
  /* Reverses the order of the low `bits` bits, in pieces of `step`. */                      \
  HELPER U reverse_##U(U x, u32 bits, u32 step) {                                            \
    U reversed = 0;                                                                          \
    for (; bits; bits -= step, x >>= step) reversed = reversed << step | (x & ((1u << step) - 1)); \
    return reversed;                                                                         \
  }                                                                                          \
  /* These need no alignment. */                                                             \
  HELPER U load_##U(uintptr_t address, u32 bytes) {                                          \
    U x = 0;                                                                                 \
    while (bytes--) x = x << 8 | VOLATILE_AT(u8, address + bytes);                           \
    return x;                                                                                \
  }                                                                                          \
  HELPER void store_##U(uintptr_t address, u32 bytes, U x) {                                 \
    for (; bytes--; x >>= 8) VOLATILE_AT(u8, address++) = (u8)x;                             \
  }

INTEGER(u32, 32, )
INTEGER(u64, 64, ll)

/* Compares and exchanges the byte or two that `mask` covers, through the word around them. */
HELPER u32 cas_part(uintptr_t address, u32 expected, u32 replacement, u32 mask) {
  u32 shift = 8 * (address & 3);
  for (address -= address & 3;;) {
    u32 word = VOLATILE_AT(u32, address), old = word >> shift & mask;
    u32 changed = old == expected ? word ^ (old ^ replacement) << shift : word;
    if (__coprthr_cas32(POINTER(address), word, changed) == word) return old;
  }
}
