/* A finite-difference time-domain (FDTD) simulation of an electromagnetic wave in two dimensions.
 * The fields ez, hx and hy lie on a staggered grid, and are updated in turn. */
#define COURANT 0.5f

__kernel void update_magnetic(__global const float* ez, __global float* hx, __global float* hy)
{
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1), at = y * width + x;
    if (x + 1 < width && y + 1 < height) {
        hx[at] -= COURANT * (ez[at + width] - ez[at]);
        hy[at] += COURANT * (ez[at + 1] - ez[at]);
    }
}

/* `keep` is 1 in free space, 0 in metal, and in between where the border absorbs. */
__kernel void update_electric(float source, __global const float* keep, __global float* ez,
                              __global const float* hx, __global const float* hy)
{
    int x = get_global_id(0), y = get_global_id(1);
    int width = get_global_size(0), at = y * width + x;
    if (x > 0 && y > 0) {
        float curl = hy[at] - hy[at - 1] - hx[at] + hx[at - width];
        ez[at] = keep[at] * (ez[at] + COURANT * curl + (x == 40 ? source : 0.0f));
    }
}
