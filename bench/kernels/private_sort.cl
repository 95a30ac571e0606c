#define WINDOW 15

// A running median, by insertion into a private array.
kernel void median(global float* out, global const float* in)
{
    size_t i = get_global_id(0);
    float window[WINDOW];
    for (int k = 0; k < WINDOW; k++) {
        float value = in[i + k];
        int at = k;
        while (at > 0 && window[at - 1] > value) {
            window[at] = window[at - 1];
            at--;
        }
        window[at] = value;
    }
    out[i] = window[WINDOW / 2];
}
