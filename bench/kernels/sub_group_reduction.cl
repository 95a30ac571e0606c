kernel void reduce(global float* sums, global const float* in, local float* partial)
{
    float sum = sub_group_reduce_add(in[get_global_id(0)]);
    uint lane = get_sub_group_local_id();
    if (lane == 0)
        partial[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) {
        sum = 0.0f;
        for (uint at = lane; at < get_num_sub_groups(); at += get_sub_group_size())
            sum += partial[at];
        sum = sub_group_reduce_add(sum);
        if (lane == 0)
            sums[get_group_id(0)] = sum;
    }
}
