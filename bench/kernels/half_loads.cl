kernel void half_loads(global float* out, global const half* a, global const half* b)
{
    size_t i = get_global_id(0);
    out[i] = vload_half(i, a) * vload_half(i, b) + 1.0f;
}
