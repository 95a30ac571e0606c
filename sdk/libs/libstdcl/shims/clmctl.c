/* clmctl, whose variable arguments only C can pass on. libcltrace has it too, over its own clmctl_va. */
#include <stdarg.h>

int clmctl_va(void* ptr, int op, va_list arguments);

int clmctl(void* ptr, int op, ...)
{
    va_list arguments;
    int result;

    va_start(arguments, op);
    result = clmctl_va(ptr, op, arguments);
    va_end(arguments);
    return result;
}
