/* OpenCL C's keywords and macros, for kernels that are compiled as C. Its types follow. */

/* C has one address space, so these only leave marks that the compiler reads. */
#define __kernel __attribute__((section("coprthr.kernel")))
#define __local __attribute__((annotate("coprthr.local")))
#define __global __attribute__((annotate("coprthr.global")))
#define __constant __global const
#define __private
#define __generic
#define kernel __kernel
#define local __local
#define global __global
#define private __private
#define constant __constant

/* The sign lets `#if` read them too. */
#define bool _Bool
#define true ((_Bool)+1)
#define false ((_Bool)+0)

/* Without the comma, clang would read a component such as v.y from the start of its vector. */
#define __builtin_astype(value, type) __builtin_bit_cast(type, ((void)0, value))

typedef _Float16 half;
typedef struct __coprthr_event *event_t;

/* What describes the device. __OPENCL_C_VERSION__ names the other language. */
#define __OPENCL_VERSION__ 300
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define __ENDIAN_LITTLE__ 1

/* The C library's headers define some of OpenCL C's macros again, differently. */
#pragma clang diagnostic ignored "-Wmacro-redefined"

int printf(const char *, ...);
