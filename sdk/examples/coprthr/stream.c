/* A stream: copy in, run a kernel, copy out, and wait once at the end.
 * The argument names the device: cpu (the default), e32 or mic. */
#include <coprthr.h>
#include <stdio.h>

#define COUNT 1000

static const char source[] =
    "void cube(float* values, float factor) {\n"
    "    int i = get_global_id(0);\n"
    "    values[i] = factor * values[i] * values[i] * values[i];\n"
    "}\n";

int main(int argc, char** argv)
{
    static float values[COUNT];
    float factor = 0.5f;
    for (int i = 0; i < COUNT; i++)
        values[i] = i % 100;

    int dd = coprthr_dopen(argc > 1 ? argv[1] : COPRTHR_DEVICE_CPU, COPRTHR_O_STREAM);
    if (dd < 0)
        return 1;
    coprthr_program_t program = coprthr_dcompile(dd, source, sizeof source, "", NULL);
    if (!program)
        return 1;

    coprthr_mem_t block = coprthr_dmalloc(dd, sizeof values, 0);
    void* args[] = {&block, &factor};
    coprthr_dwrite(dd, block, 0, values, sizeof values, COPRTHR_E_NOWAIT);
    coprthr_dexec(dd, coprthr_getsym(program, "cube"), 2, args, COUNT, NULL, COPRTHR_E_NOWAIT);
    coprthr_dread(dd, block, 0, values, sizeof values, COPRTHR_E_NOWAIT);
    coprthr_dwait(dd);
    coprthr_dfree(dd, block);
    coprthr_dclose(dd);

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += values[i] != factor * (i % 100) * (i % 100) * (i % 100);
    printf("%d of %d cubes are right.\n", COUNT - wrong, COUNT);
    return wrong != 0;
}
