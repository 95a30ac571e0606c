/* Part of stdcl.h, on Windows: sets the default contexts before main.
 *
 * stdcl.dll cannot do that itself, because a DLL may not load drivers while it is being loaded.
 * The program's own constructors run later, so this adds one, ahead of those of C++ objects. */
#ifndef _STDCL_START_H
#define _STDCL_START_H

#ifdef __cplusplus
extern "C" {
#endif

/* Calls stdcl_init, unless the caller is in a DLL. */
void __stdcl_start(void (*caller)(void));

#if defined(_MSC_VER)

static void __stdcl_constructor(void) { __stdcl_start(__stdcl_constructor); }
#pragma section(".CRT$XCT", read)
__declspec(allocate(".CRT$XCT")) __declspec(selectany) void (*__stdcl_constructor_entry)(void) =
    __stdcl_constructor;
#pragma comment(linker, "/include:__stdcl_constructor_entry")

#elif defined(__GNUC__)

__attribute__((__constructor__(101))) static void __stdcl_constructor(void)
{
    __stdcl_start(__stdcl_constructor);
}

#endif

#ifdef __cplusplus
}
#endif

#endif
