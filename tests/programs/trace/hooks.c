/* Everything that ocl_hook.h promises. */
#include <ocl_hook.h>
#include "device.h"

static char order[64];

static void note_before(ocl_call* call, void* letters)
{
    CHECK(!call->data);
    call->data = letters;
    strncat(order, letters, 1);
    CHECK(clFlush(NULL) == CL_INVALID_COMMAND_QUEUE); /* passes through no hook */
}

static void note_after(ocl_call* call, void* letters)
{
    CHECK(call->data == letters);
    strncat(order, (char*)letters + 1, 1);
}

static void double_size(ocl_call* call, void* last)
{
    (void)last;
    if (!strcmp(call->name, "clCreateBuffer"))
        call->argv[2] *= 2;
}

static void forgive(ocl_call* call, void* last)
{
    *(ocl_call*)last = *call;
    if (!strcmp(call->name, "clFinish"))
        call->result = CL_SUCCESS;
}

static ocl_hook once;

static void remove_self(ocl_call* call, void* letters)
{
    note_before(call, letters);
    OK(ocl_hook_remove(&once));
}

int main(void)
{
    ocl_call last;
    ocl_hook outer = {OCL_HOOK_VERSION, note_before, note_after, "aA"};
    ocl_hook inner = {OCL_HOOK_VERSION, note_before, note_after, "bB"};
    ocl_hook editor = {OCL_HOOK_VERSION, double_size, forgive, &last};
    ocl_hook later = {OCL_HOOK_VERSION + 1, NULL, NULL, NULL}, idle[OCL_HOOK_MAX + 1];
    cl_mem doubled;
    size_t size;

    set_up();
    OK(ocl_hook_add(&outer));
    OK(ocl_hook_add(&inner));
    CHECK(ocl_hook_add(&outer) == CL_INVALID_VALUE && ocl_hook_add(&later) == CL_INVALID_VALUE);
    CHECK(ocl_hook_add(NULL) == CL_INVALID_VALUE && ocl_hook_remove(&later) == CL_INVALID_VALUE);
    OK(clUnloadCompiler());
    OK(ocl_hook_remove(&outer));
    CHECK(launch(NULL, 8, NULL, NULL) == CL_INVALID_COMMAND_QUEUE);
    OK(ocl_hook_remove(&inner));
    once = (ocl_hook){OCL_HOOK_VERSION, remove_self, note_after, "cC"};
    OK(ocl_hook_add(&once));
    OK(clUnloadCompiler());
    OK(clUnloadCompiler());
    CHECK(!strcmp(order, "abBAbBcC"));

    OK(ocl_hook_add(&editor));
    doubled = clCreateBuffer(context, 0, 100, NULL, NULL);
    CHECK((cl_mem)(uintptr_t)last.result == doubled && last.argc == 5 && last.status == CL_SUCCESS);
    OK(clGetMemObjectInfo(doubled, CL_MEM_SIZE, sizeof size, &size, NULL));
    CHECK(size == 200);
    CHECK(!clCreateBuffer(context, 0, 0, NULL, NULL) && last.status == CL_INVALID_BUFFER_SIZE);
    OK(clFinish(NULL));
    CHECK((cl_int)last.result == CL_INVALID_COMMAND_QUEUE && !strcmp(last.name, "clFinish"));
    OK(ocl_hook_remove(&editor));

    for (int i = 0; i <= OCL_HOOK_MAX; i++) {
        idle[i] = (ocl_hook){OCL_HOOK_VERSION, NULL, NULL, NULL};
        CHECK(ocl_hook_add(&idle[i]) == (i < OCL_HOOK_MAX ? CL_SUCCESS : CL_OUT_OF_RESOURCES));
    }
    CHECK(clFinish(NULL) == CL_INVALID_COMMAND_QUEUE);
    return PASSED();
}
