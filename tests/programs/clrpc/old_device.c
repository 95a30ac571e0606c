/* PoCL posing as an OpenCL 1.2 GPU: it has that version, and refuses the queries of later ones. */
static void become_old(void);
#define EXTEND become_old
#include "disguise.c"

static cl_int old_device_info(cl_device_id id, cl_uint what, size_t room, void* value, size_t* size)
{
    const char* text = what == CL_DEVICE_VERSION            ? "OpenCL 1.2 Acme"
                       : what == CL_DEVICE_OPENCL_C_VERSION ? "OpenCL C 1.1 Acme"
                       : what == CL_DEVICE_EXTENSIONS       ? "cl_khr_fp64 cl_khr_gl_sharing"
                                                            : NULL;
    if (text)
        return answer(text, strlen(text) + 1, room, value, size);
    return what > CL_DEVICE_PRINTF_BUFFER_SIZE ? CL_INVALID_VALUE : device_info(id, what, room, value, size);
}

static void become_old(void)
{
    table.clGetDeviceInfo = old_device_info;
}
