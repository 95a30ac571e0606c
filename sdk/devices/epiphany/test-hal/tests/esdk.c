/* The parts of an eSDK's libraries that differ between releases. The simulator has the rest.
 * -DHAL and -DLOADER choose the parts. LOAD is a name of this installation's own, since several
 * share a process. */
#define _GNU_SOURCE
#include <dlfcn.h>

typedef int load_group(const char*, void*, unsigned, unsigned, unsigned, unsigned, int);
load_group LOAD;

#ifdef HAL
int LOAD(const char* file, void* group, unsigned row, unsigned column, unsigned rows, unsigned columns, int start)
{
    load_group* simulated = (load_group*)dlsym(dlopen(SIMULATOR, RTLD_LAZY), "simulated_load_group");
    return simulated(file, group, row, column, rows, columns, start);
}

#ifndef ESDK_5
void e_shm_alloc(void) {}
#endif
#endif

#ifdef LOADER
int e_load_group(const char* file, void* group, unsigned row, unsigned column, unsigned rows, unsigned columns, int start)
{
    return LOAD(file, group, row, column, rows, columns, start);
}
#endif
