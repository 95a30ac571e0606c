kernel void mandelbrot(global uint* steps, int size, uint limit)
{
    int px = get_global_id(0), py = get_global_id(1);
    float cx = -2.0f + 3.0f * px / size, cy = -1.5f + 3.0f * py / size;
    float x = 0.0f, y = 0.0f;
    uint n = 0;
    while (n < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        n++;
    }
    steps[py * size + px] = n;
}
