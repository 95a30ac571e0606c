#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#ifdef __STDCL__
typedef float real;
#else
typedef int real;
#endif
typedef ulong int32; /* whatever its name says */
typedef float4 colour;
typedef struct { int count; } tally;

__kernel void bump(float amount, __global float* p) { p[0] += amount; }
__kernel void previous(__global float* p) { p[0] = p[-1]; }
__kernel void span(__global float* first, __global float* end) { first[0] = end - first; }
__kernel void look_up(__constant float* from, __global float* to) { to[0] = from[0]; }

__kernel void numbers(char c, ushort s, int i, long l, float f, double d, __global double* out)
{
    out[0] = c, out[1] = s, out[2] = i, out[3] = l, out[4] = f, out[5] = d;
}

__kernel void aliases(real r, int32 l, colour v, tally t, __global double* out)
{
    out[0] = r, out[1] = l, out[2] = v.w, out[3] = t.count;
}

__kernel void others(float2 v, __local int* tile) { tile[0] = v.x; }
