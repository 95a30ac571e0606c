/* Needs no C library, so it links as a program of Microsoft's compiler would. */
__declspec(dllimport) extern void* stdcpu;
__declspec(dllimport) int clGetPlatformIDs(unsigned, void*, unsigned*);

#ifdef INIT
__declspec(dllimport) void INIT(void);
#else
#include <stdcl_start.h>
/* Microsoft's start-up code calls all that the linker sorts between these two. */
typedef void (*constructor)(void);
#pragma section(".CRT$XCA", read)
#pragma section(".CRT$XCZ", read)
__declspec(allocate(".CRT$XCA")) constructor first = 0;
__declspec(allocate(".CRT$XCZ")) constructor last = 0;
static void INIT(void)
{
    for (constructor* volatile each = &first; each != &last; each++)
        if (*each)
            (*each)();
}
#endif

int start(void)
{
    unsigned platforms = 0;
    INIT();
    clGetPlatformIDs(0, 0, &platforms);
    return !(stdcpu && platforms == 1);
}
