// The grid-stride loop that CUDA programmers write.
kernel void saxpy(global float* out, global const float* x, global const float* y, float a, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = a * x[i] + y[i];
}
