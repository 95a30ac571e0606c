kernel void stencil3d(global float* out, global const float* in, int n)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int i = (z * n + y) * n + x;
    float sum = 6.0f * in[i];
    if (x > 0) sum += in[i - 1];
    if (x < n - 1) sum += in[i + 1];
    if (y > 0) sum += in[i - n];
    if (y < n - 1) sum += in[i + n];
    if (z > 0) sum += in[i - n * n];
    if (z < n - 1) sum += in[i + n * n];
    out[i] = sum / 12.0f;
}
