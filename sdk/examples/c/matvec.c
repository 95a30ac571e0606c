/* Multiplies a matrix by a vector on an OpenCL device, and checks the result.
 *
 *   cc matvec.c $(pkg-config --cflags --libs stdcl) -o matvec && ./matvec
 *
 * Run it in the folder that holds matvec.cl. */
#include <stdcl.h>

int main(void)
{
    const cl_uint n = 1024;

    CLCONTEXT* cp = stdgpu ? stdgpu : stddev;
    if (!cp) {
        fputs("matvec: no OpenCL device was found\n", stderr);
        return 1;
    }

    /* If one of these fails, STDCL has printed why. */
    void* program = clopen(cp, "matvec.cl", CLLD_NOW);
    cl_kernel kernel = clsym(cp, program, "matvec", CLLD_NOW);
    float* a = clmalloc(cp, n * n * sizeof(float), 0);
    float* x = clmalloc(cp, n * sizeof(float), 0);
    float* y = clmalloc(cp, n * sizeof(float), 0);
    if (!kernel || !a || !x || !y)
        return 1;

    /* Small whole numbers, so that every device must give exactly the same sums. */
    for (cl_uint column = 0; column < n; column++) {
        x[column] = (float)(column % 5);
        for (cl_uint row = 0; row < n; row++)
            a[column * n + row] = (float)((row + 3 * column) % 17);
    }

    /* Queue the uploads, the kernel and the download on device 0, then wait for them all. */
    clndrange_t range = clndrange_init1d(0, n, 64);
    clmsync(cp, 0, a, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
    clmsync(cp, 0, x, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
    clforka(cp, 0, kernel, &range, CL_EVENT_NOWAIT, n, a, x, y);
    clmsync(cp, 0, y, CL_MEM_HOST | CL_EVENT_NOWAIT);
    clwait(cp, 0, CL_ALL_EVENT);

    cl_uint right = 0;
    for (cl_uint row = 0; row < n; row++) {
        float sum = 0.0f;
        for (cl_uint column = 0; column < n; column++)
            sum += a[column * n + row] * x[column];
        right += y[row] == sum;
    }

    struct cldev_info* devices = malloc(clgetndev(cp) * sizeof *devices);
    if (clgetdevinfo(cp, devices) == 0)
        printf("Multiplied a %u x %u matrix by a vector on %s (platform %s).\n", n, n,
               devices[0].dev_name, cp->platform_name);
    printf("%u of %u results are right.\n", right, n);

    free(devices);
    clfree(a);
    clfree(x);
    clfree(y);
    clclose(cp, program);
    return right == n ? 0 : 1;
}
