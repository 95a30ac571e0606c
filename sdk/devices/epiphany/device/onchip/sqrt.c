/* A correctly rounded square root from the core's multiply-add. newlib's finds a bit at a time. */

#include <stdint.h>

float sqrtf(float x)
{
    union {
        float number;
        uint32_t bits;
    } given = {x}, reduced, guess, root;
    if (given.bits << 1 < 1u << 24) { /* Zero, or a denormal, which counts as zero. */
        given.bits &= 1u << 31;
        return given.number;
    }
    if (given.bits >= 0x7f800000)
        return given.bits == 0x7f800000 ? x : __builtin_nanf("");

    /* From 1 to 4, no residual is small enough to be flushed. */
    uint32_t even_exponent = (given.bits - 0x3f800000) & 0xff000000;
    reduced.bits = given.bits - even_exponent;
    guess.bits = 0x5f376000 - (reduced.bits >> 1);
    float estimate = reduced.number * guess.number, half_inverse = 0.5f * guess.number;
    /* Three steps are the fewest that are right for every float from 1 to 4. */
    for (int step = 0; step < 3; step++) {
        float error = __builtin_fmaf(-estimate, half_inverse, 0.5f);
        half_inverse = __builtin_fmaf(half_inverse, error, half_inverse);
        estimate = __builtin_fmaf(estimate, error, estimate);
    }
    float residual = __builtin_fmaf(-estimate, estimate, reduced.number);
    root.number = __builtin_fmaf(residual, half_inverse, estimate);
    root.bits += (uint32_t)((int32_t)even_exponent >> 1);
    return root.number;
}
