/* OpenCL devices on other machines, without a loader. Link with -lclrpc; see clrpc_connect(3). */
#ifndef CLRPC_H
#define CLRPC_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An address on either machine, and a pair of them. No call takes one; they are for programs. */
typedef uint64_t clrpc_ptr;
typedef struct clrpc_dptr {
    clrpc_ptr local;
    clrpc_ptr remote;
} clrpc_dptr;

typedef struct clrpc_server_info {
    const char* address;
    uint16_t port; /* 0 means 2112 */
} clrpc_server_info;

/* Adds servers, before the first clGetPlatformIDs. Returns 0 if all of them answered; those that
 * did are used either way. */
int clrpc_connect(unsigned int count, clrpc_server_info* servers);

/* Optional. */
int clrpc_init(void);

/* Optional. Closes the connections; commands on the objects made so far then fail. */
int clrpc_final(void);

/* OpenCL 1.1's calls under a second name, which no loader in the program can hide. */
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996)
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#endif
#if defined __cplusplus && defined _MSC_VER
#define __CLRPC(name) extern decltype(name) clrpc_##name
#else
#define __CLRPC(name) extern __typeof__(name) clrpc_##name
#endif

__CLRPC(clGetPlatformIDs); __CLRPC(clGetPlatformInfo); __CLRPC(clGetDeviceIDs);
__CLRPC(clGetDeviceInfo); __CLRPC(clCreateContext); __CLRPC(clCreateContextFromType);
__CLRPC(clRetainContext); __CLRPC(clReleaseContext); __CLRPC(clGetContextInfo);
__CLRPC(clCreateCommandQueue); __CLRPC(clRetainCommandQueue); __CLRPC(clReleaseCommandQueue);
__CLRPC(clGetCommandQueueInfo); __CLRPC(clCreateBuffer); __CLRPC(clCreateImage2D);
__CLRPC(clCreateImage3D); __CLRPC(clRetainMemObject); __CLRPC(clReleaseMemObject);
__CLRPC(clGetSupportedImageFormats); __CLRPC(clGetMemObjectInfo); __CLRPC(clGetImageInfo);
__CLRPC(clCreateSampler); __CLRPC(clRetainSampler); __CLRPC(clReleaseSampler);
__CLRPC(clGetSamplerInfo); __CLRPC(clCreateProgramWithSource); __CLRPC(clCreateProgramWithBinary);
__CLRPC(clRetainProgram); __CLRPC(clReleaseProgram); __CLRPC(clBuildProgram);
__CLRPC(clUnloadCompiler); __CLRPC(clGetProgramInfo); __CLRPC(clGetProgramBuildInfo);
__CLRPC(clCreateKernel); __CLRPC(clCreateKernelsInProgram); __CLRPC(clRetainKernel);
__CLRPC(clReleaseKernel); __CLRPC(clSetKernelArg); __CLRPC(clGetKernelInfo);
__CLRPC(clGetKernelWorkGroupInfo); __CLRPC(clWaitForEvents); __CLRPC(clGetEventInfo);
__CLRPC(clRetainEvent); __CLRPC(clReleaseEvent); __CLRPC(clGetEventProfilingInfo);
__CLRPC(clFlush); __CLRPC(clFinish); __CLRPC(clEnqueueReadBuffer); __CLRPC(clEnqueueWriteBuffer);
__CLRPC(clEnqueueCopyBuffer); __CLRPC(clEnqueueReadImage); __CLRPC(clEnqueueWriteImage);
__CLRPC(clEnqueueCopyImage); __CLRPC(clEnqueueCopyImageToBuffer);
__CLRPC(clEnqueueCopyBufferToImage); __CLRPC(clEnqueueMapBuffer); __CLRPC(clEnqueueMapImage);
__CLRPC(clEnqueueUnmapMemObject); __CLRPC(clEnqueueNDRangeKernel); __CLRPC(clEnqueueTask);
__CLRPC(clEnqueueNativeKernel); __CLRPC(clEnqueueMarker); __CLRPC(clEnqueueWaitForEvents);
__CLRPC(clEnqueueBarrier);
#ifdef CL_VERSION_1_1
__CLRPC(clCreateSubBuffer); __CLRPC(clSetMemObjectDestructorCallback); __CLRPC(clCreateUserEvent);
__CLRPC(clSetUserEventStatus); __CLRPC(clSetEventCallback); __CLRPC(clEnqueueReadBufferRect);
__CLRPC(clEnqueueWriteBufferRect); __CLRPC(clEnqueueCopyBufferRect);
#endif

#undef __CLRPC
#ifdef _MSC_VER
#pragma warning(pop)
#else
#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
}
#endif

#endif
