// A work-item for each row.
kernel void matvec(global float* y, global const float* a, global const float* x, int n)
{
    int row = get_global_id(0);
    float sum = 0.0f;
    for (int column = 0; column < n; column++)
        sum += a[row * n + column] * x[column];
    y[row] = sum;
}
