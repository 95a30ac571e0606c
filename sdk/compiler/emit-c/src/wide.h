/* Integers of more than 64 bits, in WORDS words from the lowest. */
typedef struct { u32 word[WORDS]; } wide;

#define EACH_WORD for (u32 at = 0; at < WORDS; at++)
#define SLOW static __attribute__((unused))

SLOW wide wide_from(u64 x) { wide r = {{0}}; r.word[0] = (u32)x; r.word[1] = (u32)(x >> 32); return r; }
SLOW u64 wide_low(wide x) { return (u64)x.word[1] << 32 | x.word[0]; }
SLOW wide wide_and(wide x, wide y) { EACH_WORD x.word[at] &= y.word[at]; return x; }
SLOW wide wide_or(wide x, wide y) { EACH_WORD x.word[at] |= y.word[at]; return x; }
SLOW wide wide_xor(wide x, wide y) { EACH_WORD x.word[at] ^= y.word[at]; return x; }
SLOW u32 wide_bit(wide x, u32 bit) { return x.word[bit / 32] >> bit % 32 & 1; }

/* Sets every bit from `bits` on to `fill`. */
SLOW wide wide_fill(wide x, u32 bits, u32 fill) {
  for (u32 at = bits / 32, high = ~0u << bits % 32; at < WORDS; at++, high = ~0u)
    x.word[at] = fill ? x.word[at] | high : x.word[at] & ~high;
  return x;
}
SLOW wide wide_signed(wide x, u32 bits) { return wide_fill(x, bits, wide_bit(x, bits - 1)); }

SLOW wide wide_add(wide x, wide y) {
  u64 sum = 0;
  EACH_WORD x.word[at] = (u32)(sum = (sum >> 32) + x.word[at] + y.word[at]);
  return x;
}
SLOW wide wide_sub(wide x, wide y) {
  u64 sum = 1ull << 32;
  EACH_WORD x.word[at] = (u32)(sum = (sum >> 32) + x.word[at] + ~y.word[at]);
  return x;
}
SLOW wide wide_mul(wide x, wide y) {
  wide r = {{0}};
  EACH_WORD {
    u64 sum = 0;
    for (u32 to = at; to < WORDS; to++)
      r.word[to] = (u32)(sum = (sum >> 32) + r.word[to] + (u64)x.word[at] * y.word[to - at]);
  }
  return r;
}

/* Moves the bits down by `count`, or up if it is negative. Bits above the top read as `fill`. */
SLOW wide wide_shift(wide x, i32 count, u32 fill) {
  wide r;
  EACH_WORD {
    u64 pair = 0;
    for (i32 from = (i32)at + (count >> 5) + 1, left = 2; left--; from--)
      pair = pair << 32 | (from < 0 ? 0 : from < WORDS ? x.word[from] : 0 - fill);
    r.word[at] = (u32)(pair >> (count & 31));
  }
  return r;
}
SLOW wide wide_shl(wide x, wide y) { return wide_shift(x, -(i32)(u16)y.word[0], 0); }
SLOW wide wide_lshr(wide x, wide y) { return wide_shift(x, (u16)y.word[0], 0); }
SLOW u32 wide_is_negative(wide x) { return x.word[WORDS - 1] >> 31; }
SLOW wide wide_ashr(wide x, wide y) { return wide_shift(x, (u16)y.word[0], wide_is_negative(x)); }

SLOW int wide_compare(wide x, wide y) {
  int order = 0;
  EACH_WORD if (x.word[at] != y.word[at]) order = x.word[at] < y.word[at] ? -1 : 1;
  return order;
}
SLOW int wide_compare_signed(wide x, wide y) {
  return wide_is_negative(x) == wide_is_negative(y) ? wide_compare(x, y) : -wide_compare(x, y);
}

SLOW wide wide_udiv(wide x, wide y) {
  wide quotient = {{0}};
  for (i32 bit = 32 * WORDS; bit--;)
    if (wide_compare(wide_shift(x, bit, 0), y) >= 0) {
      x = wide_sub(x, wide_shift(y, -bit, 0));
      quotient.word[bit / 32] |= 1u << bit % 32;
    }
  return quotient;
}
SLOW wide wide_negate_if(u32 condition, wide x) { return condition ? wide_sub(wide_from(0), x) : x; }
SLOW wide wide_sdiv(wide x, wide y) {
  u32 left = wide_is_negative(x), right = wide_is_negative(y);
  return wide_negate_if(left != right, wide_udiv(wide_negate_if(left, x), wide_negate_if(right, y)));
}
SLOW wide wide_urem(wide x, wide y) { return wide_sub(x, wide_mul(wide_udiv(x, y), y)); }
SLOW wide wide_srem(wide x, wide y) { return wide_sub(x, wide_mul(wide_sdiv(x, y), y)); }

SLOW wide load_wide(uintptr_t address, u32 bytes) {
  wide x = {{0}};
  for (u32 at = 0; at < bytes; at++) x.word[at / 4] |= (u32)AT(u8, address + at) << at % 4 * 8;
  return x;
}
SLOW void store_wide(uintptr_t address, u32 bytes, wide x) {
  for (u32 at = 0; at < bytes; at++) AT(u8, address + at) = (u8)(x.word[at / 4] >> at % 4 * 8);
}
