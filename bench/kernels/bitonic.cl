kernel void copy(global uint* out, global const uint* in)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}

// One step of a bitonic sort; the host launches all of them.
kernel void sort_step(global uint* keys, uint block, uint stride)
{
    uint i = get_global_id(0);
    uint low = 2 * i - (i & (stride - 1)), high = low + stride;
    uint a = keys[low], b = keys[high];
    bool ascending = (low & block) == 0;
    if ((a > b) == ascending) {
        keys[low] = b;
        keys[high] = a;
    }
}
