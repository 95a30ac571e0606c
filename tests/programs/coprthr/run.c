/* Runs the function `k` of a source in one thread. The arguments are a device and the source. */
#include "support.h"

int main(int argc, char** argv)
{
    int dd = argc == 3 ? coprthr_dopen(argv[1], 0) : -1;
    coprthr_program_t program = dd < 0 ? NULL : coprthr_dcompile(dd, argv[2], 0, NULL, NULL);
    if (!program)
        return 1;
    coprthr_dexec(dd, coprthr_getsym(program, "k"), 0, NULL, 1, NULL, COPRTHR_E_NOWAIT);
    return coprthr_dwait(dd) == 0 ? 0 : 2;
}
