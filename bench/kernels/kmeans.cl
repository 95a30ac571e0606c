kernel void assign(global uint* nearest, global const float* points, global const float* centres,
                   int count, int clusters, int features)
{
    int point = get_global_id(0);
    if (point >= count)
        return;
    float best = FLT_MAX;
    uint chosen = 0;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float squared = 0.0f;
        for (int f = 0; f < features; f++) {
            float difference = points[f * count + point] - centres[cluster * features + f];
            squared += difference * difference;
        }
        if (squared < best) {
            best = squared;
            chosen = cluster;
        }
    }
    nearest[point] = chosen;
}
