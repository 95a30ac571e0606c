/* For the tests of the low-level API. Those that suit any device take its name as their argument. */
#include <coprthr.h>
#include <coprthr_thread.h>
#include <stdio.h>
#include <string.h>

#include "check.h"

#define QUOTED(...) #__VA_ARGS__
#define SOURCE(...) "#include <coprthr.h>\n" QUOTED(__VA_ARGS__)

/* A call that must fail with NULL, 0 or -1, and leave this in errno. */
#define FAILS(call, result, code) CHECK((errno = 0, (call) == (result) && errno == (code)))

static inline char* device_named(const char* name)
{
    return !strcmp(name, "e32") ? COPRTHR_DEVICE_E32
         : !strcmp(name, "mic") ? COPRTHR_DEVICE_MIC
                                : COPRTHR_DEVICE_CPU;
}

static inline coprthr_mem_t zeros(int dd, size_t bytes)
{
    coprthr_mem_t block = coprthr_dmalloc(dd, bytes, 0);
    void* nothing = calloc(bytes, 1);
    CHECK(coprthr_dwrite(dd, block, 0, nothing, bytes, COPRTHR_E_NOW));
    free(nothing);
    return block;
}

static inline int peek(int dd, coprthr_mem_t block, size_t index)
{
    int word;
    CHECK(coprthr_dread(dd, block, 4 * index, &word, 4, COPRTHR_E_NOW));
    return word;
}

static inline void poke(int dd, coprthr_mem_t block, size_t index, int word)
{
    CHECK(coprthr_dwrite(dd, block, 4 * index, &word, 4, COPRTHR_E_NOW));
}

static inline void await(int dd, coprthr_mem_t block, size_t index, int word)
{
    while (peek(dd, block, index) != word)
        usleep(1000);
}
