/* Kernels in the executable, in two linked libraries and in one that is loaded later. */
#include <dlfcn.h>
#include <stdcl.h>
#include "check.h"

int run_own(void), run_first(void), run_second(void);

int main(void)
{
    CHECK(run_own() == 1 && run_first() == 2 && run_second() == 3);
    CHECK(clsym(stddev, 0, "own", 0) && clsym(stddev, 0, "first", 0) && clsym(stddev, 0, "second", 0));
    void* plugin = dlopen("./liblater.so", RTLD_NOW);
    CHECK(((int (*)(void))dlsym(plugin, "run_later"))() == 4 && clsym(stddev, 0, "later", 0));
    return PASSED();
}
