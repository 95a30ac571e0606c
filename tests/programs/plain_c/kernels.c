/* Kernels in the plain-C dialect: no __kernel, no __global, and C's own habits. */
#include <coprthr.h>
#include <stdcl.h>

#if !defined(__coprthr_device__) || __STDCL_KERNEL_VERSION__ != 020000
#error a predefined macro is missing
#endif

/* Either every entry point is marked __kernel, or none is. */
#ifndef ENTRY
#define ENTRY
#endif

typedef struct {
    int count;
    float* values; /* a pointer stored in a buffer */
} view_t;

static float twice(float x) { return 2 * x; }

ENTRY void publish(view_t* view, float* values, int count)
{
    view->values = values;
    view->count = count;
}

ENTRY void through_view(void* argument)
{
    view_t* view = (view_t*)argument;
    int i = coprthr_get_thread_index();
    if (i < view->count)
        view->values[i] = twice(view->values[i]);
}

ENTRY void mixed(float* values, __local float* tile)
{
    float4 v = vector_float4(1.0f, 2.0f, 3.0f, 4.0f);
    long2 w = __builtin_vector_long2(5, 6);
    tile[get_local_id(0)] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = tile[get_local_id(0) ^ 1] + sqrt(v.w) + w.y;
}
