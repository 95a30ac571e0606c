// Small enough to stay in the cache, and guarded as most kernels are.
kernel void polynomial(global float* out, global const float* in, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float x = in[i];
    out[i] = ((0.25f * x + 0.5f) * x + 1.0f) * x + 2.0f;
}
