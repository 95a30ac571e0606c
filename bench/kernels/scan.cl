#define GROUP 256

// An inclusive sum within each group, after Hillis and Steele.
kernel void scan(global uint* out, global const uint* in)
{
    local uint sums[GROUP];
    uint lid = get_local_id(0);
    sums[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint offset = 1; offset < GROUP; offset *= 2) {
        uint earlier = lid >= offset ? sums[lid - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lid] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sums[lid];
}
