#include "factor.h"
#include <stdcl.h>

__kernel void scale(__global int* data) { data[get_global_id(0)] *= FACTOR * EXTRA; }
