/* As LD_AUDIT, makes the system behave as if the library -DHIDDEN="name" were not installed. */
#define _GNU_SOURCE
#include <link.h>
#include <string.h>

unsigned la_version(unsigned version) { return version; }

char* la_objsearch(const char* name, uintptr_t* cookie, unsigned place)
{
    return (place != LA_SER_ORIG || name[0] == '/') && strstr(name, HIDDEN) ? NULL : (char*)name;
}
