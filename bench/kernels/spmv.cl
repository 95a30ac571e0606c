kernel void spmv(global float* y, global const uint* row_starts, global const uint* columns,
                 global const float* values, global const float* x, uint rows)
{
    uint row = get_global_id(0);
    if (row < rows) {
        float sum = 0.0f;
        for (uint k = row_starts[row]; k < row_starts[row + 1]; k++)
            sum += values[k] * x[columns[k]];
        y[row] = sum;
    }
}
