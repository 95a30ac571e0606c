/* y = A x, for an n x n matrix. Each work-item computes one row. A is stored by columns, so
 * neighbouring work-items read neighbouring elements. */
__kernel void matvec(uint n, __global const float* a, __global const float* x, __global float* y)
{
    uint row = get_global_id(0);
    float sum = 0.0f;
    for (uint column = 0; column < n; column++)
        sum += a[column * n + row] * x[column];
    y[row] = sum;
}
