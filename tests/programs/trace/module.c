/* A hook for COPRTHR_OCL_HOOKS, which prints each call's name. */
#include <ocl_hook.h>
#include <stdio.h>

static void before(ocl_call* call, void* file)
{
    fprintf(file, "%s;", call->name);
}

const ocl_hook* ocl_hook_module(uint32_t version)
{
    static ocl_hook hook = {OCL_HOOK_VERSION, before, NULL, NULL};
    hook.user_data = stdout;
    return version >= OCL_HOOK_VERSION ? &hook : NULL;
}
