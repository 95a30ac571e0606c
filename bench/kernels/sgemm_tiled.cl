#define TILE 16

kernel void gemm(global float* c, global const float* a, global const float* b, int n)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int lx = get_local_id(0), ly = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[ly][lx] = a[row * n + start + lx];
        b_tile[ly][lx] = b[(start + ly) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[ly][k] * b_tile[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}
