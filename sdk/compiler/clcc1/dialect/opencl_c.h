/* Corrects clang's OpenCL C, after its header of types. */

#define CL_VERSION_3_1 310

/* That header takes version 2.0 to have these. */
#undef __opencl_c_pipes
#undef __opencl_c_device_enqueue

/* clang gives these the 128 bits of a long long, and then makes invalid code of them. */
#ifdef __cplusplus
extern "C"
#endif
ulong __coprthr_cycles(void);
#define __builtin_readcyclecounter __coprthr_cycles
#define __builtin_readsteadycounter __coprthr_cycles
