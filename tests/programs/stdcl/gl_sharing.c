/* An ICD that offers cl_khr_gl_sharing for one buffer, on top of disguise.c. It prints each
 * hand-over, and moves the data only then. */
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <stdio.h>

static void add_sharing(void);
#define EXTEND add_sharing
#include "disguise.c"

static GLuint shared;
static char staging[64];

static cl_int sharing_info(cl_device_id id, cl_uint what, size_t room, void* value, size_t* size)
{
    const cl_bool no = CL_FALSE;
    if (what == CL_DEVICE_EXTENSIONS)
        return answer("cl_khr_gl_sharing", sizeof "cl_khr_gl_sharing", room, value, size);
    return what == CL_DEVICE_IMAGE_SUPPORT ? answer(&no, sizeof no, room, value, size)
                                           : device_info(id, what, room, value, size);
}

static void* ours(void* object)
{
    *(cl_icd_dispatch**)object = &table;
    return object;
}

static cl_context context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status)
{
    if (properties[2] == CL_GL_CONTEXT_KHR)
        puts("context");
    return ours(real.clCreateContext(NULL, count, devices, notify, data, status));
}

static cl_command_queue queue(cl_context in, cl_device_id device, cl_bitfield properties, cl_int* status)
{
    return ours(real.clCreateCommandQueue(in, device, properties, status));
}

static cl_mem from_buffer(cl_context in, cl_mem_flags flags, cl_GLuint name, cl_int* status)
{
    shared = name;
    return real.clCreateBuffer(in, flags, sizeof staging, NULL, status);
}

static cl_int acquire(cl_command_queue on, cl_uint count, const cl_mem* objects, cl_uint waits,
                      const cl_event* after, cl_event* event)
{
    printf("acquire %u\n", count);
    glGetNamedBufferSubData(shared, 0, sizeof staging, staging);
    return real.clEnqueueWriteBuffer(on, *objects, CL_TRUE, 0, sizeof staging, staging, waits, after, event);
}

static cl_int release(cl_command_queue on, cl_uint count, const cl_mem* objects, cl_uint waits,
                      const cl_event* after, cl_event* event)
{
    cl_int status = real.clEnqueueReadBuffer(on, *objects, CL_TRUE, 0, sizeof staging, staging, waits, after, event);
    printf("release %u\n", count);
    glNamedBufferSubData(shared, 0, sizeof staging, staging);
    return status;
}

static void add_sharing(void)
{
    table.clGetDeviceInfo = sharing_info;
    table.clCreateContext = context;
    table.clCreateCommandQueue = queue;
    table.clCreateFromGLBuffer = from_buffer;
    table.clEnqueueAcquireGLObjects = acquire;
    table.clEnqueueReleaseGLObjects = release;
}
