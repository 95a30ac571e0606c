// Counts the points of a 64-bit linear congruential generator that fall in a quarter circle.
kernel void monte_carlo(global uint* hits, int samples)
{
    ulong state = get_global_id(0) * 0x9e3779b97f4a7c15ul;
    uint inside = 0;
    for (int k = 0; k < samples; k++) {
        state = state * 6364136223846793005ul + 1442695040888963407ul;
        uint x = state >> 49, y = (state >> 34) & 0x7fff;
        inside += x * x + y * y < 1u << 30;
    }
    hits[get_global_id(0)] = inside;
}
