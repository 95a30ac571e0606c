kernel void blur_rgba(global uchar4* out, global const uchar4* in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    uint4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int row = min(max(y + dy, 0), height - 1), column = min(max(x + dx, 0), width - 1);
            sum += convert_uint4(in[row * width + column]);
        }
    out[y * width + x] = convert_uchar4(sum / 9);
}
