#define LANES 8

// Each work-item loads one element of a row of `a`, and gets the others by shuffles.
__attribute__((intel_reqd_sub_group_size(LANES)))
kernel void gemm(global float* c, global const float* a, global const float* b, int n)
{
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += LANES) {
        float own = a[row * n + start + get_sub_group_local_id()];
        for (int k = 0; k < LANES; k++)
            sum += intel_sub_group_shuffle(own, k) * b[(start + k) * n + column];
    }
    c[row * n + column] = sum;
}
