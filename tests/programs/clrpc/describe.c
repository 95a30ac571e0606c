/* Prints what the first device answers to each of OpenCL's queries, or that it refuses. */
#include "device.h"

int main(void)
{
    open_device();
    for (cl_uint query = 0x1000; query <= 0x1075; query++) {
        static unsigned char bytes[1 << 16];
        size_t size;
        printf("%x ", query);
        if (clGetDeviceInfo(device, query, sizeof bytes, bytes, &size) != CL_SUCCESS)
            printf("refused");
        else
            for (size_t i = 0; i < size; i++)
                printf(bytes[i] >= ' ' && bytes[i] <= '~' ? "%c" : "\\%x", bytes[i]);
        puts("");
    }
    return 0;
}
