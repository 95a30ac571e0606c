#define DECLARE(name) __kernel void name
DECLARE(shift)(int amount, __global int* data) { data[get_global_id(0)] += amount; }
