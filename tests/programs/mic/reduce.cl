__kernel void reduce(__global const int* values, __global int* sums)
{
    __local int part[64];
    int me = get_local_id(0);
    part[me] = values[get_global_id(0)];
    for (int step = 32; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            part[me] += part[me + step];
    }
    if (me == 0)
        sums[get_group_id(0)] = part[0];
}
