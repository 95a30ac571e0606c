#include <stdcl.h>

__kernel void add(int amount, __global int* data) { data[get_global_id(0)] += amount; }

__kernel void copy(__global const int* from, __global int* to)
{
    to[get_global_id(0)] = from ? from[get_global_id(0)] : -1;
}

__kernel void indices(int width, int height, __global int* out)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    out[(z * height + y) * width + x] = get_work_dim() * 1000 + get_local_size(0);
}

__kernel void reverse(__global int* data, __local int* tile)
{
    tile[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void types(char c, short s, uint u, long l, float f, double d, float4 v, int2 w,
                    __global double* out)
{
    out[0] = c, out[1] = s, out[2] = u, out[3] = l, out[4] = f, out[5] = d, out[6] = v.w, out[7] = w.y;
    out[8] = __builtin_vector_char2(1, 2).y + __builtin_vector_char4(1, 2, 3, 4).w +
             __builtin_vector_uchar2(1, 2).y + __builtin_vector_uchar4(1, 2, 3, 4).w +
             __builtin_vector_int2(1, 2).y + __builtin_vector_int4(1, 2, 3, 4).w +
             __builtin_vector_uint2(1, 2).y + __builtin_vector_uint4(1, 2, 3, 4).w +
             __builtin_vector_float2(1, 2).y + __builtin_vector_float4(1, 2, 3, 4).w +
             __builtin_vector_double2(1, 2).y;
}

#define SIX(p) int p##0, int p##1, int p##2, int p##3, int p##4, int p##5
#define THIRTY(p) SIX(p##a), SIX(p##b), SIX(p##c), SIX(p##d), SIX(p##e)
__kernel void many(THIRTY(a), THIRTY(b), int y, int z, __global int* out)
{
    out[0] = aa0 + 10 * be5 + 100 * z;
}
