#define GROUP 256

// An inclusive sum within each group.
kernel void scan(global uint* out, global const uint* in)
{
    local uint totals[GROUP];
    uint own = sub_group_scan_inclusive_add(in[get_global_id(0)]), earlier = 0;
    if (get_sub_group_local_id() == get_sub_group_size() - 1)
        totals[get_sub_group_id()] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = 0; at < get_sub_group_id(); at++)
        earlier += totals[at];
    out[get_global_id(0)] = earlier + own;
}
