/* clmctl_va, whose variable arguments only C can read. */
#include <stdarg.h>
#include <stdint.h>
#include <stddef.h>

enum { SET_DEVNUM = 3, SET_IMAGE2D = 5, SET_USRFLAGS = 6, CLR_USRFLAGS = 7 };

int __stdcl_mctl(void* ptr, int op, unsigned first, unsigned second, const void* format);

/* Programs pass plain ints, and a literal 0 for the format, where the interface has wider types.
 * The upper half of such a slot may hold anything, so only the lower half counts. */
int clmctl_va(void* ptr, int op, va_list arguments)
{
    unsigned first = 0, second = 0;
    uintptr_t format = 0;

    if (op == SET_DEVNUM) {
        first = (unsigned)va_arg(arguments, int);
    } else if (op == SET_USRFLAGS || op == CLR_USRFLAGS) {
        first = (unsigned)va_arg(arguments, size_t);
    } else if (op == SET_IMAGE2D) {
        first = (unsigned)va_arg(arguments, size_t);
        second = (unsigned)va_arg(arguments, size_t);
        format = va_arg(arguments, uintptr_t);
    }
    return __stdcl_mctl(ptr, op, first, second, (uint32_t)format ? (const void*)format : NULL);
}
