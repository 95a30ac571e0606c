/* Uses STDCL where nothing sets its contexts: as a DLL, or with STDCL_NO_AUTO_INIT. */
#include <stdcl.h>

__declspec(dllexport) int main(void)
{
    if (stdcpu || clmalloc(stdcpu, 4, 0))
        return 1;
    stdcl_init();
    return clmalloc(stdcpu, 4, 0) ? 0 : 2;
}
