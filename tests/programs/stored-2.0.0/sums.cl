/* It uses barriers, local and constant memory, printf and the C library's maths. */
__constant int weights[] = {1, 2};

__kernel void sums(__global int* values, float x)
{
    __local int row[8];
    int own = get_local_id(0), sum = 0;
    if (get_global_id(0) >= 15)
        return;
    row[own] = values[get_global_id(0)] * weights[own & 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = 0; at <= own; at++)
        sum += row[at];
    values[get_global_id(0)] = sum + (int)remainder(x, 4.0f);
    if (get_global_id(0) == 0)
        printf("x is %d\n", (int)x);
}
