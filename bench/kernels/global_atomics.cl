kernel void clear(global uint* counts)
{
    counts[get_global_id(0)] = 0;
}

kernel void count(global uint* counts, global const uint* keys)
{
    atomic_inc(&counts[keys[get_global_id(0)]]);
}
