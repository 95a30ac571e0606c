/* Loads libstdcl only through a plug-in, as an interpreter does. */
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    void* plugin = dlopen("./liblater.so", RTLD_NOW);
    printf("%d\n", ((int (*)(void))dlsym(plugin, "run_later"))());
    return dlclose(plugin);
}
