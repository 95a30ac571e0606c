#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void gemm(global double* c, global const double* a, global const double* b, int n)
{
    int column = get_global_id(0), row = get_global_id(1);
    double sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
