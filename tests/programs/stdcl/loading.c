/* Every way to load a program. */
#include <stdcl.h>
#include "check.h"

static int result(CLCONTEXT* cp, cl_kernel kernel)
{
    clndrange_t one = clndrange_init1d(0, 1, 1);
    int value, *out = (int*)clmalloc(cp, sizeof(int), 0);
    CHECK(kernel);
    clforka(cp, 0, kernel, &one, CL_EVENT_WAIT, out);
    clmsync(cp, 0, out, CL_MEM_HOST);
    value = *out;
    clfree(out);
    return value;
}

#define GIVES(value) "__kernel void k(__global int* out) { *out = " value "; }\n"
#define RESULT(cp, handle) result(cp, clsym(cp, handle, "k", CLLD_NOW))

static void write_file(const char* name, const void* bytes, size_t size)
{
    FILE* file = fopen(name, "wb");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

int main(void)
{
    static const char saved_on_windows[] = "\xef\xbb\xbf#include \"value.h\"\r\n" GIVES("VALUE");
    static const char macros[] =
        "#if defined(__STDCL__) && defined(__stdcl_kernel__) && !defined(__GPU__)\n"
        "#ifdef __CPU__\n#define KIND 10\n#else\n#define KIND 20\n#endif\n"
        "#ifdef __coprthr__\n" GIVES("KIND + 1") "#else\n" GIVES("KIND") "#endif\n#endif\n";
    char sized[] = GIVES("3"), options[4000] = "", *binary;
    CLCONTEXT* cp = stdcpu;
    const int is_ours = !strcmp(cp->platform_name, "coprthr");
    void *old, *newer, *handle;
    cl_program program;
    size_t size;
    int i;

    CHECK(clopen(cp, 0, CLLD_NOW) == NULL && clclose(cp, NULL) == -1);

    old = clsopen(cp, GIVES("1"), CLLD_LAZY);
    newer = clsopen(cp, GIVES("2"), CLLD_GLOBAL);
    CHECK(RESULT(cp, old) == 1 && RESULT(cp, newer) == 2 && RESULT(cp, NULL) == 2);
    CHECK(clsym(cp, old, "k", 0) == clsym(cp, old, "k", 0));
    CHECK(clclose(cp, old) == 0 && RESULT(cp, newer) == 2);

    CHECK(RESULT(cp, clload(cp, sized, sizeof sized, CLLD_DEFAULT)) == 3);
    CHECK(RESULT(cp, clsopen(cp, macros, 0)) == 10 + is_ours);
    CHECK(RESULT(stddev, clsopen(stddev, macros, 0)) == 20 + is_ours);

    write_file("value.h", "#define VALUE 4\n", 16);
    write_file("kern el \xc3\xa9.cl", saved_on_windows, sizeof saved_on_windows - 1);
    CHECK(RESULT(cp, clopen(cp, "kern el \xc3\xa9.cl", CLLD_NOW)) == 4);

    for (i = 0; i < 200; i++)
        sprintf(options + strlen(options), "-DPADDING%d ", i);
    handle = clsopen(cp, GIVES("LAST"), CLLD_NOBUILD);
    CHECK(clbuild(cp, handle, strcat(options, "-DLAST=5"), 0) == NULL && RESULT(cp, handle) == 5);
    handle = clsopen(cp, GIVES("ALL"), CLLD_NOBUILD);
    CHECK(clbuild(cp, NULL, "-D ALL=6", 0) == NULL && RESULT(cp, handle) == 6);
    handle = clsopen(cp, GIVES("7"), CLLD_NOBUILD);
    CHECK(clbuild(cp, handle, NULL, 0) == NULL && RESULT(cp, handle) == 7);

    clGetKernelInfo(clsym(cp, handle, "k", 0), CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    binary = (char*)malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS);
    CHECK(RESULT(cp, clloadb(cp, 1, &binary, &size, 0)) == 7);
    write_file("k.bin", binary, size);
    CHECK(RESULT(cp, clopen(cp, "k.bin", 0)) == 7);
    free(binary);
    return PASSED();
}
