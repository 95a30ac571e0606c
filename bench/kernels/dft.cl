kernel void dft(global float2* out, global const float2* in, int n)
{
    int k = get_global_id(0);
    float2 sum = 0.0f;
    for (int t = 0; t < n; t++) {
        float angle = -2.0f * M_PI_F * ((k * t) & (n - 1)) / n;
        float c = cos(angle), s = sin(angle);
        sum += (float2)(in[t].x * c - in[t].y * s, in[t].x * s + in[t].y * c);
    }
    out[k] = sum;
}
