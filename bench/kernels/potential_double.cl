#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// The screened potential of some charges, at points along a line.
kernel void potential(global double* out, global const double4* charges, int count, double step)
{
    double x = get_global_id(0) * step, sum = 0.0;
    for (int j = 0; j < count; j++) {
        double4 c = charges[j];
        double r = sqrt((c.x - x) * (c.x - x) + c.y * c.y + c.z * c.z);
        sum += c.w * exp(-r) / r;
    }
    out[get_global_id(0)] = sum;
}
