// The start values are small enough for 32 bits.
kernel void collatz(global uint* steps)
{
    uint n = get_global_id(0) + 1, count = 0;
    while (n != 1) {
        if (n & 1)
            n = 3 * n + 1;
        else
            n /= 2;
        count++;
    }
    steps[get_global_id(0)] = count;
}
