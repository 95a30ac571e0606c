/* libclelf: lists the kernels in a file made by clcc or clld, or linked from one. */
#ifndef CLELF_H
#define CLELF_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLELF_FOREIGN (-1) /* not an ELF or COFF file */
#define CLELF_DAMAGED (-2)

enum clelf_kind { CLELF_BINARY = 1, CLELF_KERNEL, CLELF_SOURCE };

struct clelf_entry {
    enum clelf_kind kind;
    const char* file; /* the input of clcc that it came from */
    const char* name; /* "platform:device", the kernel's name, or "<generic>" */
    const void* data; /* the binary or the source; NULL for a kernel */
    size_t size;
};

/* Calls visit, which may be NULL, for each entry of the file whose bytes are at image. An entry
 * is valid during that call only. Returns the number of entries, or one of the errors above. */
int clelf_list(const void* image, size_t size,
               void (*visit)(const struct clelf_entry* entry, void* user), void* user);

#ifdef __cplusplus
}
#endif

#endif
