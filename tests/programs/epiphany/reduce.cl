/* Each work-group halves its numbers until one sum is left. */
__kernel void reduce(__global const uint* numbers, __global uint* sums, __local uint* partial)
{
    uint lane = get_local_id(0);
    partial[lane] = numbers[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step)
            partial[lane] += partial[lane + step];
    }
    if (lane == 0)
        sums[get_group_id(0)] = partial[0];
    if (get_global_id(0) == 0)
        printf("%s %u: %.1f %v2u\n", "group", lane, 2.5f, (uint2)(numbers[1], 7));
}
