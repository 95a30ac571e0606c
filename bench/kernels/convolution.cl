kernel void convolution(global float* out, global const float* in, constant float* weights,
                        int radius, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    int k = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        int row = clamp(y + dy, 0, height - 1);
        for (int dx = -radius; dx <= radius; dx++)
            sum += weights[k++] * in[row * width + clamp(x + dx, 0, width - 1)];
    }
    out[y * width + x] = sum;
}
