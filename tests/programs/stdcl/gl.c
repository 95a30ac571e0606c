/* Each kind of GL object goes to a kernel and back, in a GL context with no window. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdcl.h>
#include "check.h"

enum { SIDE = 4, N = SIDE * SIDE };

static CLCONTEXT* share_with_new_gl_context(void)
{
    PFNEGLQUERYDEVICESEXTPROC list = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    cl_context_properties sharing[5] = {CL_GL_CONTEXT_KHR, 0, CL_EGL_DISPLAY_KHR, 0, 0};
    EGLDeviceEXT device;
    EGLDisplay display;
    EGLContext context;
    EGLint count = 0;

    CHECK(list && list(1, &device, &count) && count == 1);
    display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    CHECK(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    sharing[1] = (cl_context_properties)context;
    sharing[3] = (cl_context_properties)display;
    return clcontext_create(NULL, CL_DEVICE_TYPE_ALL, 1, sharing, 0);
}

/* Adds 1 to each of the object's N integers on the device. */
static void increment(CLCONTEXT* cp, GLuint name, GLenum target, int kind)
{
    clndrange_t range = clndrange_init1d(0, N, 0);
    int* object = (int*)clglmalloc(cp, name, target, 0, kind);
    int* flat = (int*)clmalloc(cp, N * sizeof(int), 0);

    CHECK(object && clsizeofmem(object) == N * sizeof(int));
    CHECK(clglmsync(cp, 0, object, CL_MEM_CLBUF | CL_EVENT_NOWAIT));
    clmcopy(cp, 0, object, flat, CL_EVENT_NOWAIT);
    clforka(cp, 0, clsym(cp, 0, "add", 0), &range, CL_EVENT_NOWAIT, 1, flat);
    clmcopy(cp, 0, flat, object, CL_EVENT_NOWAIT);
    clmsync(cp, 0, object, CL_MEM_HOST | CL_EVENT_NOWAIT);
    CHECK(clglmsync(cp, 0, object, CL_MEM_GLBUF | CL_EVENT_WAIT) == NULL);
    clwait(cp, 0, CL_ALL_EVENT);
    CHECK(object[N - 1] == N && clfree(object) == 0 && clfree(flat) == 0);
}

static void check_incremented(int* values)
{
    int i;
    CHECK(glGetError() == GL_NO_ERROR);
    for (i = 0; i < N; i++) {
        CHECK(values[i] == i + 1);
        values[i] = i;
    }
}

static void texture(CLCONTEXT* cp, GLenum target, int* values)
{
    GLuint name;
    GLint row_length;

    glGenTextures(1, &name);
    glBindTexture(target, name);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    if (target == GL_TEXTURE_2D)
        glTexImage2D(target, 0, GL_RGBA8, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, values);
    else
        glTexImage3D(target, 0, GL_RGBA8, SIDE, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, values);

    /* The program's own pixel settings neither matter nor change. */
    glPixelStorei(GL_PACK_ROW_LENGTH, 100);
    increment(cp, name, target, target == GL_TEXTURE_2D ? CL_MEM_GLTEX2D : CL_MEM_GLTEX3D);
    glGetIntegerv(GL_PACK_ROW_LENGTH, &row_length);
    CHECK(row_length == 100);
    glPixelStorei(GL_PACK_ROW_LENGTH, 0);
    glGetTexImage(target, 0, GL_RGBA, GL_UNSIGNED_BYTE, values);
    check_incremented(values);
}

static void renderbuffer(CLCONTEXT* cp, int* values)
{
    GLuint name, framebuffer;

    glGenRenderbuffers(1, &name);
    glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
    glViewport(0, 0, SIDE, SIDE);
    glDrawPixels(SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, values);
    increment(cp, name, 0, CL_MEM_GLRBUF);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, values);
    check_incremented(values);
}

int main(int argc, char** argv)
{
    CLCONTEXT* cp = share_with_new_gl_context();
    struct cldev_info info;
    int values[N], i;
    GLuint buffer;

    CHECK(cp && clopen(cp, "kernels.cl", 0) && clgetdevinfo(cp, &info) == 0);
    for (i = 0; i < N; i++)
        values[i] = i;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof values, values, GL_DYNAMIC_DRAW);
    if (argc > 1 && !strcmp(argv[1], "mistakes")) {
        CHECK(!clglmalloc(cp, buffer, 0, 0, 0) && !clglmalloc(cp, buffer + 1, 0, 0, CL_MEM_GLBUF));
        CHECK(!clglmalloc(cp, buffer, 0, 0, CL_MEM_GLBUF | CL_MEM_DETACHED));
        return PASSED();
    }
    increment(cp, buffer, 0, CL_MEM_GLBUF);
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, sizeof values, values);
    check_incremented(values);

    CHECK(info.dev_img_sup || argc == 1);
    if (info.dev_img_sup) {
        texture(cp, GL_TEXTURE_2D, values);
        texture(cp, GL_TEXTURE_3D, values);
        renderbuffer(cp, values);
    }
    return PASSED();
}
