/* Fused multiply-add of doubles. newlib's rounds twice, and OpenCL asks for once. For floats the
   compiler uses the core's own instruction. */

#include <stdint.h>

typedef union {
    double number;
    uint64_t bits;
} both;

/* A magnitude of high * 2^64 + low, times 2^exponent. */
typedef struct {
    uint64_t high, low;
    int exponent;
} wide;

#define HIDDEN_BIT (1ull << 52)
#define LEAST_EXPONENT (-1074)

static int is_finite(both x)
{
    return (x.bits >> 52 & 0x7ff) != 0x7ff;
}

static wide unpack(both x)
{
    int biased = x.bits >> 52 & 0x7ff;
    uint64_t digits = (x.bits & (HIDDEN_BIT - 1)) | (biased ? HIDDEN_BIT : 0);
    return (wide){0, digits, LEAST_EXPONENT + (biased ? biased - 1 : 0)};
}

static int length(wide x)
{
    return x.high ? 128 - __builtin_clzll(x.high) : 64 - __builtin_clzll(x.low);
}

/* The same value with another exponent. Bits that fall off the end stick to the lowest. */
static wide rescale(wide x, int exponent)
{
    int up = x.exponent - exponent, down = -up;
    if (up >= 64)
        return (wide){x.low << (up - 64), 0, exponent};
    if (up >= 0)
        return (wide){x.high << up | x.low >> 1 >> (63 - up), x.low << up, exponent};
    if (down >= 128)
        return (wide){0, 1, exponent};
    if (down >= 64) {
        uint64_t lost = x.low | x.high << 1 << (127 - down);
        return (wide){0, x.high >> (down - 64) | (lost != 0), exponent};
    }
    return (wide){x.high >> down, x.high << (64 - down) | x.low >> down | (x.low << (64 - down) != 0),
                  exponent};
}

static wide multiply(wide x, wide y)
{
    uint64_t x0 = (uint32_t)x.low, x1 = x.low >> 32, y0 = (uint32_t)y.low, y1 = y.low >> 32;
    uint64_t low = x0 * y0, middle = x0 * y1 + x1 * y0 + (low >> 32);
    return (wide){x1 * y1 + (middle >> 32), middle << 32 | (uint32_t)low, x.exponent + y.exponent};
}

double fma(double x, double y, double z)
{
    both a = {x}, b = {y}, c = {z}, result;
    if (!is_finite(a) || !is_finite(b) || x == 0 || y == 0)
        return x * y + z;
    if (!is_finite(c))
        return z;
    if (z == 0)
        return x * y;

    wide product = multiply(unpack(a), unpack(b)), addend = unpack(c);
    int product_top = product.exponent + length(product), addend_top = addend.exponent + length(addend);
    int exponent = (product_top > addend_top ? product_top : addend_top) - 126;
    product = rescale(product, exponent);
    addend = rescale(addend, exponent);

    uint64_t sign = (a.bits ^ b.bits) >> 63;
    if (sign != c.bits >> 63)
        addend = (wide){~addend.high + (addend.low == 0), -addend.low, exponent};
    wide sum = {product.high + addend.high, product.low + addend.low, exponent};
    sum.high += sum.low < product.low;
    if (sum.high >> 63) {
        sum = (wide){~sum.high + (sum.low == 0), -sum.low, exponent};
        sign ^= 1;
    }
    if (sum.high == 0 && sum.low == 0)
        return 0;

    /* Two bits beyond the result's last decide the rounding. */
    int last = exponent + length(sum) - 53;
    last = last < LEAST_EXPONENT ? LEAST_EXPONENT : last;
    uint64_t digits = rescale(sum, last - 2).low;
    digits = (digits + 1 + (digits >> 2 & 1)) >> 2;
    result.bits = last > 971 ? 0x7ffull << 52 : ((uint64_t)(last - LEAST_EXPONENT) << 52) + digits;
    result.bits |= sign << 63;
    return result.number;
}
