/* clnm, through libclelf. */
#include <clelf.h>
#include <stdio.h>

static void print(const struct clelf_entry* entry, void* user)
{
    const char* kind = entry->kind == CLELF_BINARY ? "bin" : entry->kind == CLELF_KERNEL ? "ksym" : "src";
    fprintf(user, "%s %s %s %d\n", entry->file, kind, entry->name, entry->data && entry->size);
}

int main(void)
{
    static char image[1 << 22];
    size_t size = fread(image, 1, sizeof image, stdin);
    printf("%d\n", clelf_list(image, size, print, stdout));
    return clelf_list(image, size / 2, NULL, NULL) != CLELF_DAMAGED || clelf_list("text", 4, NULL, NULL) != CLELF_FOREIGN;
}
