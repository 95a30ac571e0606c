#include <stdcl.h>
#include <units.h>

__kernel void answer(__global int* out) { *out = 10 * TENS + UNITS; }
