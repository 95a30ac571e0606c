kernel void nbody(global float4* acceleration, global const float4* bodies, local float4* tile,
                  int n, float softening)
{
    int lid = get_local_id(0), size = get_local_size(0);
    float4 own = bodies[get_global_id(0)];
    float4 sum = 0.0f;
    for (int start = 0; start < n; start += size) {
        tile[lid] = bodies[start + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++) {
            float4 other = tile[j];
            float4 d = other - own;
            float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
            sum += other.w * inverse * inverse * inverse * d;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sum.w = 0.0f;
    acceleration[get_global_id(0)] = sum;
}
