#define BINS 256

kernel void clear(global uint* counts)
{
    counts[get_global_id(0)] = 0;
}

kernel void histogram(global uint* counts, global const uchar* data, uint per_item)
{
    local uint own[BINS];
    uint lid = get_local_id(0), size = get_local_size(0);
    for (uint bin = lid; bin < BINS; bin += size)
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint start = get_group_id(0) * size * per_item;
    for (uint k = 0; k < per_item; k++)
        atomic_inc(&own[data[start + k * size + lid]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = lid; bin < BINS; bin += size)
        atomic_add(&counts[bin], own[bin]);
}
