// Cools a stack of plates with clmulti_array. Each plate has its own rate, which is broadcast over
// its cells, and the temperatures stay on the device between steps. Needs Boost's headers.
//
//   c++ cooling.cpp $(pkg-config --cflags --libs stdcl) -o cooling && ./cooling

#define __CLMULTI_ARRAY_SEMIAUTO
#include <clmulti_array.h>

int main()
{
    CLCONTEXT* cp = stdgpu ? stdgpu : stdcpu;
    const int plates = 8, side = 100, steps = 50;
    const float room = 20.0f;

    clmulti_array<float, 3> heat(boost::extents[plates][side][side]);
    clmulti_array<float, 1> rate(boost::extents[plates]);
    for (int p = 0; p < plates; p++) {
        rate[p] = 0.01f * float(p + 1);
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++)
                heat[p][y][x] = float(100 + x + y);
    }

    heat.clmattach(cp); // attaching uploads
    rate.clmattach(cp);
    for (int step = 0; step < steps; step++)
        heat -= rate * (heat - room);
    heat.clmsync(cp, 0, CL_MEM_HOST | CL_EVENT_WAIT);

    size_t right = 0;
    for (int p = 0; p < plates; p++)
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++)
                right += fabs(room + (100 + x + y - room) * pow(1.0 - rate[p], steps) - heat[p][y][x]) < 0.01;
    cout << right << " of " << heat.num_elements() << " temperatures are right." << endl;
    return right == heat.num_elements() ? 0 : 1;
}
