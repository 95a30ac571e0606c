/* Runs a kernel, and prints what configure's switches can change about that. */
#include <stdcl.h>
#include <stdio.h>
#include <stdlib.h>
#include "check.h"

int main(void)
{
    static unsigned char binary[1 << 20];
    unsigned char* binaries[] = {binary};
    const char* source = "kernel void step(global float* a) { int i = get_global_id(0); a[i] = sqrt(a[i]) * 2 + 1; }";
    cl_kernel kernel = clsym(stdcpu, clsopen(stdcpu, source, CLLD_NOW), "step", CLLD_NOW);
    float* numbers = clmalloc(stdcpu, 256 * sizeof(float), 0);
    clndrange_t range = clndrange_init1d(0, 256, 64);
    cl_command_queue_properties properties;
    cl_program program;
    cl_uint cores;
    size_t width, i;
    unsigned hash = 0;

    CHECK(kernel && numbers);
    for (i = 0; i < 256; i++)
        numbers[i] = i * i;
    clmsync(stdcpu, 0, numbers, CL_MEM_DEVICE | CL_EVENT_WAIT);
    clarg_set_global(stdcpu, kernel, 0, numbers);
    clfork(stdcpu, 0, kernel, &range, CL_EVENT_WAIT);
    clmsync(stdcpu, 0, numbers, CL_MEM_HOST | CL_EVENT_WAIT);
    for (i = 0; i < 256; i++)
        CHECK(numbers[i] == 2 * i + 1);

    CHECK(!clGetDeviceInfo(stdcpu->dev[0], CL_DEVICE_MAX_COMPUTE_UNITS, sizeof cores, &cores, NULL));
    CHECK(!clGetCommandQueueInfo(stdcpu->cmdq[0], CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    CHECK(!clGetKernelWorkGroupInfo(kernel, stdcpu->dev[0], CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof width, &width, NULL));
    CHECK(!clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    CHECK(!clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
    for (i = 0; i < sizeof binary; i++)
        hash = hash * 31 + binary[i];
    printf("cores %s\n", cores == 1 ? "one" : "several");
    printf("profiling %s\n", properties & CL_QUEUE_PROFILING_ENABLE ? "on" : "off");
    printf("vectors %s\n", width == 1 ? "off" : "on");
    printf("code %x\n", hash);

    /* This is worth a message. */
    CHECK(!clopen(stdcpu, "absent.cl", CLLD_NOW));
    return 0;
}
