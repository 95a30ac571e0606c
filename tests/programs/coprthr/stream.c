/* Every stream call. */
#include "support.h"

static char source[] = SOURCE(
    typedef struct { char tag; float scale; int offsets[2]; } shape_t;

    __kernel void affine(__global float* out, float* in, shape_t shape, char step, double unused) {
        int i = get_global_id(0);
        out[i] = in[i] * shape.scale + shape.offsets[i % 2] + step + shape.tag;
    }
    void is_null(int* out, void* maybe) { *out = maybe == 0; }
    void gate(int* words) { words[1] = 1; while (words[0] == 0); words[2] = words[0]; }
    void ping(int* words) { words[0] = 1; while (!words[1]); words[2] = 5; }
    void pong(int* words, int value) { while (!words[0]); words[1] = value; }
    void reverse(int* out, __local int* tile) {
        int place = get_local_id(0);
        tile[place] = coprthr_get_thread_index();
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[get_local_size(0) - 1 - place];
    });

/* OpenCL C that is not C; and the same name as in the other program. */
static char opencl[] = "kernel void is_null(global int* out, global void* maybe) {"
                       "  local int spare[1]; event_t copied = async_work_group_copy(spare, out, 1, 0);"
                       "  wait_group_events(1, &copied); *out = spare[0] + VALUE; }";

static int dd;
static coprthr_program_t program;

static void descriptors(char* device)
{
    int number;
    FAILS(coprthr_dopen(COPRTHR_DEVICE_E32_EMEK, 0), -1, ENODEV);
    FAILS(coprthr_dopen("/dev/none", 0), -1, ENODEV);
    for (number = 0; number < 256; number++)
        CHECK(coprthr_dopen(device, COPRTHR_O_DEFAULT) == number);
    FAILS(coprthr_dopen(device, 0), -1, EMFILE);
    CHECK(coprthr_dclose(7) == 0 && coprthr_dclose(7) == EBADF && coprthr_dclose(-1) == EBADF);
    CHECK(coprthr_dwait(7) == EBADF && coprthr_dopen(device, 0) == 7);
    for (number = 1; number < 256; number++)
        CHECK(coprthr_dclose(number) == 0);
}

static void compiling(void)
{
    char* log = NULL;
    coprthr_mem_t out = zeros(dd, 4), null = NULL;
    void* args[] = {&out, &null};
    coprthr_program_t other;

    CHECK(coprthr_dcompile(dd, "void k(int* p) { *p = missing; }", 0, NULL, &log) == NULL);
    CHECK(strstr(log, "undeclared identifier 'missing'"));
    free(log), log = NULL;
    CHECK(coprthr_dcompile(dd, source, sizeof source, "--bad", &log) == NULL && strstr(log, "--bad"));
    free(log);
    CHECK((program = coprthr_dcompile(dd, source, sizeof source, "", NULL)));
    CHECK((other = coprthr_dcompile(dd, opencl, strlen(opencl), "-DVALUE=40", NULL)));
    FAILS(coprthr_getsym(program, "absent"), NULL, ENOENT);

    coprthr_dexec(dd, coprthr_getsym(program, "is_null"), 2, args, 1, NULL, 0);
    coprthr_dexec(dd, coprthr_getsym(other, "is_null"), 2, args, 1, NULL, COPRTHR_E_WAIT);
    CHECK(peek(dd, out, 0) == 41);
    FAILS(coprthr_dexec(dd, coprthr_getsym(program, "is_null"), 1, args, 1, NULL, 0), NULL, EINVAL);
    coprthr_dfree(dd, out);
    FAILS(coprthr_dexec(dd, coprthr_getsym(program, "is_null"), 2, args, 1, NULL, 0), NULL, EINVAL);
}

static void transfers(void)
{
    char text[9] = "";
    coprthr_mem_t first = zeros(dd, 8), second = zeros(dd, 8);
    coprthr_event_t written = coprthr_dwrite(dd, first, 1, "abcdefg", 7, COPRTHR_E_NOWAIT), read;

    coprthr_dcopy(dd, first, 3, second, 1, 5, 0);
    read = coprthr_dread(dd, second, 2, text, 6, COPRTHR_E_DEFAULT);
    CHECK(coprthr_dwaitev(dd, read) == 0 && !strcmp(text, "defg"));
    CHECK(coprthr_dwaitev(dd, read) == 0 && coprthr_dwaitev(dd, written) == 0);
    CHECK(coprthr_dwaitev(dd, NULL) == EINVAL);

    FAILS(coprthr_dwrite(dd, first, 2, "abcdefg", 7, 0), NULL, EINVAL);
    FAILS(coprthr_dread(dd, first, (size_t)-1, text, 2, 0), NULL, EINVAL);
    FAILS(coprthr_dread(dd, first, 0, NULL, 2, 0), NULL, EFAULT);
    FAILS(coprthr_dcopy(dd, first, 0, second, 4, 5, 0), NULL, EINVAL);
    FAILS(coprthr_dcopy(dd, first, 0, first, 2, 4, 0), NULL, EINVAL);
    FAILS(coprthr_dmalloc(dd, (size_t)-1, 0), NULL, ENOMEM);
    FAILS(coprthr_drealloc(dd, first, (size_t)-1, 0), NULL, ENOMEM);

    first = coprthr_drealloc(dd, first, 4096, 0);
    CHECK(coprthr_memsize(first) == 4096);
    poke(dd, first, 1023, 9);
    CHECK(coprthr_dread(dd, first, 1, text, 7, COPRTHR_E_WAIT) && !strcmp(text, "abcdefg"));
    coprthr_dfree(dd, first), coprthr_dfree(dd, second), coprthr_dfree(dd, NULL);
}

static void arguments(void)
{
    enum { COUNT = 101 };
    float values[COUNT + 1];
    struct { char tag; float scale; int offsets[2]; } shape = {3, 0.5f, {10, 20}};
    char step = 4;
    double unused = 0;
    coprthr_mem_t in = zeros(dd, sizeof values), out = zeros(dd, sizeof values);
    void* args[] = {&out, &in, &shape, &step, &unused};
    int i;

    for (i = 0; i <= COUNT; i++)
        values[i] = 2 * i;
    coprthr_dwrite(dd, in, 0, values, sizeof values, 0);
    CHECK(coprthr_dexec(dd, coprthr_getsym(program, "affine"), 5, args, COUNT, NULL, 0));
    step = 100;
    coprthr_dfree(dd, in);
    coprthr_dread(dd, out, 0, values, sizeof values, 0);
    CHECK(coprthr_dwait(dd) == 0 && values[COUNT] == 0);
    for (i = 0; i < COUNT; i++)
        CHECK(values[i] == i + 17 + i % 2 * 10);
}

static void groups(void)
{
    size_t tile_bytes = 16 * sizeof(int);
    coprthr_mem_t out = zeros(dd, 48 * sizeof(int));
    void* args[] = {&out, &tile_bytes};

    coprthr_dexec(dd, coprthr_getsym(program, "reverse"), 2, args, 48, NULL, COPRTHR_E_WAIT);
    CHECK(peek(dd, out, 0) == 15 && peek(dd, out, 47) == 32);
    coprthr_dexec(dd, coprthr_getsym(program, "reverse"), 2, args, 10, NULL, COPRTHR_E_NOW);
    CHECK(peek(dd, out, 0) == 9 && peek(dd, out, 9) == 0 && peek(dd, out, 10) == 5);
}

static void immediate_transfers_reach_a_running_kernel(void)
{
    coprthr_mem_t words = zeros(dd, 16);
    void* args[] = {&words};
    int result = 0, later = 77;

    coprthr_dexec(dd, coprthr_getsym(program, "gate"), 1, args, 1, NULL, COPRTHR_E_NOWAIT);
    coprthr_dwrite(dd, words, 12, &later, 4, COPRTHR_E_NOWAIT);
    coprthr_dread(dd, words, 8, &result, 4, COPRTHR_E_NOWAIT);
    await(dd, words, 1, 1);
    CHECK(peek(dd, words, 3) == 0 && result == 0);
    poke(dd, words, 3, 6);
    coprthr_dcopy(dd, words, 12, words, 0, 4, COPRTHR_E_IMMEDIATE);
    CHECK(coprthr_dwait(dd) == 0 && result == 6 && peek(dd, words, 3) == 77);
}

static void kernels_run_together(int flags)
{
    coprthr_mem_t words = zeros(dd, 12);
    int value = 3;
    void *ping_args[] = {&words}, *pong_args[] = {&words, &value};
    coprthr_kernel_t kernels[] = {coprthr_getsym(program, "ping"), coprthr_getsym(program, "pong")};
    unsigned counts[] = {1, 2}, threads[] = {1, 2};
    void** args[] = {ping_args, pong_args};
    coprthr_event_t both = coprthr_dnexec(dd, 2, kernels, counts, args, threads, NULL, flags);

    CHECK(both && (flags != COPRTHR_E_NOWAIT || coprthr_dwaitev(dd, both) == 0));
    CHECK(peek(dd, words, 1) == 3 && peek(dd, words, 2) == 5);
}

int main(int argc, char** argv)
{
    CHECK(argc == 2);
    descriptors(device_named(argv[1]));
    compiling();
    transfers();
    arguments();
    groups();
    immediate_transfers_reach_a_running_kernel();
    kernels_run_together(COPRTHR_E_NOWAIT);
    kernels_run_together(COPRTHR_E_WAIT);
    kernels_run_together(COPRTHR_E_NOW);
    CHECK(coprthr_dclose(dd) == 0);
    return PASSED();
}
