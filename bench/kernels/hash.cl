// ChaCha's quarter round, repeated.
kernel void mix_words(global uint* out, uint seed, int rounds)
{
    uint a = get_global_id(0), b = seed, c = ~a, d = a * 0x9e3779b9u;
    for (int round = 0; round < rounds; round++) {
        a += b; d = rotate(d ^ a, 16u);
        c += d; b = rotate(b ^ c, 12u);
        a += b; d = rotate(d ^ a, 8u);
        c += d; b = rotate(b ^ c, 7u);
    }
    out[get_global_id(0)] = a ^ b ^ c ^ d;
}
