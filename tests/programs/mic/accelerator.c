/* STDCL and OpenCL on two cards. The argument is the file of the kernels: source or binary.
 * Without one, they are linked in. */
#include <stdcl.h>
#include <string.h>

#include "check.h"

enum { COUNT = 1 << 19, GROUP = 64 };

static void reduce(CLCONTEXT* context, unsigned device, const char* file)
{
    cl_kernel kernel = clsym(context, clopen(context, file, CLLD_NOW), "reduce", CLLD_NOW);
    int* values = clmalloc(context, COUNT * sizeof(int), 0);
    int* sums = clmalloc(context, COUNT / GROUP * sizeof(int), 0);
    clndrange_t range = clndrange_init1d(0, COUNT, GROUP);

    CHECK(kernel && values && sums);
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    clmsync(context, device, values, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
    clforka(context, device, kernel, &range, CL_EVENT_NOWAIT, values, sums);
    clmsync(context, device, sums, CL_MEM_HOST | CL_EVENT_NOWAIT);
    clwait(context, device, CL_ALL_EVENT);
    for (int group = 0; group < COUNT / GROUP; group++)
        CHECK(sums[group] == group * GROUP * GROUP + GROUP * (GROUP - 1) / 2);
    clfree(values), clfree(sums);
}

static void boxes_and_fills(cl_command_queue queue)
{
    const size_t zero[3] = {0, 0, 0}, inside[3] = {1, 1, 0}, box[3] = {2, 2, 2};
    char text[33] = "";
    cl_context context;
    cl_mem first, second;

    CHECK(!clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL));
    first = clCreateBuffer(context, 0, 32, NULL, NULL), second = clCreateBuffer(context, 0, 32, NULL, NULL);
    CHECK(!clEnqueueFillBuffer(queue, first, ".,", 2, 0, 32, 0, NULL, NULL));
    CHECK(!clEnqueueFillBuffer(queue, second, "-", 1, 0, 32, 0, NULL, NULL));
    CHECK(!clEnqueueWriteBufferRect(queue, first, 0, inside, zero, box, 4, 16, 3, 6, "ab_cd_ef_gh_", 0, NULL, NULL));
    CHECK(!clEnqueueCopyBufferRect(queue, first, second, inside, zero, box, 4, 16, 3, 9, 0, NULL, NULL));
    CHECK(!clEnqueueReadBuffer(queue, first, 1, 0, 32, text, 0, NULL, NULL));
    CHECK(!strcmp(text, ".,.,.ab,.cd,.,.,.,.,.ef,.gh,.,.,"));
    memset(text, 0, sizeof text);
    CHECK(!clEnqueueReadBufferRect(queue, second, 1, zero, zero, box, 3, 9, 2, 4, text, 0, NULL, NULL));
    CHECK(!strcmp(text, "abcdefgh"));
}

int main(int argc, char** argv)
{
    CHECK(stdacc && clgetndev(stdacc) == 2 && clgetndev(stddev) == 3);
    /* The context's memory is on the first card, so the second has to fetch it. */
    for (unsigned card = 0; card < 2; card++) {
        reduce(stdacc, card, argv[1]);
        boxes_and_fills(stdacc->cmdq[card]);
    }
    /* With the CPU in the context, the memory is the host's. */
    if (argc == 2 && strstr(argv[1], "bin") == NULL) {
        reduce(stddev, 2, argv[1]);
        boxes_and_fills(stddev->cmdq[2]);
    }
    return PASSED();
}
