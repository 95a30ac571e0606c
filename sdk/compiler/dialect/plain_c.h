/* OpenCL C's keywords and types, for kernels that are compiled as C. */
#include <stdbool.h>

#define __kernel
#define __local __attribute__((annotate("coprthr.local")))
#define __global
#define __private
#define __generic
#define __constant const
#define kernel __kernel
#define local __local
#define global __global
#define private __private
#define constant __constant

typedef _Float16 half;
typedef struct __coprthr_event *event_t;

/* The scalar and vector types, and constants such as CLK_LOCAL_MEM_FENCE. */
#define cl_khr_fp16 1
#define cl_khr_fp64 1
#include <opencl-c-base.h>
/* The C library's headers define these again, differently. */
#pragma clang diagnostic ignored "-Wmacro-redefined"

int printf(const char *, ...);
