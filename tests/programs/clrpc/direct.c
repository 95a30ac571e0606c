/* libclrpc with no loader. Each argument is a port on loopback. */
#include <clrpc.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

int main(int argc, char** argv)
{
    cl_platform_id platforms[4];
    cl_device_id device;
    cl_uint count;
    cl_int value = 7, found = 0;
    clrpc_server_info server = {"localhost", 0};
    int i;
    CHECK(clrpc_init() == 0 && clrpc_connect(0, NULL) == 0);
    for (i = 1; i < argc; i++) {
        server.port = (uint16_t)atoi(argv[i]);
        printf("%d ", clrpc_connect(1, &server));
    }
    CHECK(clrpc_clGetPlatformIDs(4, platforms, &count) == CL_SUCCESS && count == 2);
    CHECK(clrpc_connect(1, &server) != 0);
    CHECK(clGetDeviceIDs(platforms[1], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    {
        cl_context context = clrpc_clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        cl_command_queue queue = clrpc_clCreateCommandQueue(context, device, 0, NULL);
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, &value, NULL);
        CHECK(clrpc_clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &found, 0, NULL, NULL) == 0 && found == 7);
        CHECK(clrpc_final() == 0);
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &found, 0, NULL, NULL) == CL_OUT_OF_RESOURCES);
    }
    return PASSED();
}
