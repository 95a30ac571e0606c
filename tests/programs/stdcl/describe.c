/* Prints each default context that exists, as "name platform devices". With an argument, it
 * then stays until its standard input ends. */
#include <stdcl.h>

#define DESCRIBE(cp) \
    if (cp) printf(#cp " %.8s %u\n", cp->platform_name, clgetndev(cp))

int main(int argc, char** argv)
{
    (void)argv;
    DESCRIBE(stddev);
    DESCRIBE(stdcpu);
    DESCRIBE(stdgpu);
    DESCRIBE(stdacc);
    DESCRIBE(stdnpu);
    fflush(stdout);
    while (argc > 1 && getchar() != EOF) {}
    return 0;
}
