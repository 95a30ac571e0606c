/* Every call of the cross-compiler. The arguments are a device, and the option that compiles for it. */
#include "support.h"
#include <coprthr_cc.h>
#include <sys/stat.h>

static char source[] = "void store(int* out) { *out = VALUE; }";

static int is_refused(const char* text, const char* options, const char* reason)
{
    char* log = NULL;
    int is_right = coprthr_cc(text, text ? strlen(text) : 0, options, &log) == NULL && strstr(log, reason);
    free(log);
    return is_right;
}

int main(int argc, char** argv)
{
    char options[100], *log = NULL;
    coprthr_program_t program, foreign;
    coprthr_mem_t out;
    void* args[] = {&out};
    struct stat file;
    size_t bytes;
    int dd;

    CHECK(argc == 3);
    CHECK(is_refused(NULL, "--targets", "supported targets: -mtarget=x86_64 -mtarget=i386"));
    CHECK(is_refused(NULL, "-targets", argv[2]) && is_refused(NULL, "-version", "coprthr_cc 2."));
    CHECK(is_refused(NULL, "--version", "\nsupported targets:"));
    CHECK(is_refused(source, NULL, "exactly one -mtarget") && is_refused(source, "-DVALUE", "exactly one"));
    CHECK(is_refused(source, COPRTHR_CC_TARGET_X86_64 " " COPRTHR_CC_TARGET_I386, "exactly one"));
    CHECK(is_refused(source, "-mtarget=z80", "'z80' is unknown"));
    CHECK(is_refused(source, COPRTHR_CC_TARGET_E32_EMEK, "EMEK"));
    CHECK(is_refused(source, argv[2], "undeclared identifier 'VALUE'"));

    CHECK((foreign = coprthr_cc(source, sizeof source, COPRTHR_CC_TARGET_ARM32_ANDROID " -DVALUE=1", NULL)));
    snprintf(options, sizeof options, "-D \"VALUE=6 * 7\" %s", argv[2]);
    CHECK((program = coprthr_cc(source, sizeof source, options, &log)) && !strstr(log, "error"));
    free(log);

    CHECK(system("head -c 1000000 /dev/zero >'kernel é.bin'") == 0);
    FAILS(coprthr_cc_read_bin("kernel é.bin", 0), NULL, ENOEXEC);
    FAILS(coprthr_cc_read_bin("absent.bin", 0), NULL, ENOENT);
    FAILS(coprthr_cc_write_bin("absent/k.bin", program, 0), 0, ENOENT);
    CHECK((bytes = coprthr_cc_write_bin("kernel é.bin", program, 0)) > 0);
    CHECK(stat("kernel é.bin", &file) == 0 && (size_t)file.st_size == bytes);
    CHECK((program = coprthr_cc_read_bin("kernel é.bin", 0)) && coprthr_getsym(foreign, "store"));

    CHECK((dd = coprthr_dopen(device_named(argv[1]), 0)) == 0);
    out = zeros(dd, 4);
    CHECK(coprthr_dexec(dd, coprthr_getsym(program, "store"), 1, args, 1, NULL, COPRTHR_E_WAIT));
    CHECK(peek(dd, out, 0) == 42);
    FAILS(coprthr_dexec(dd, coprthr_getsym(foreign, "store"), 1, args, 1, NULL, 0), NULL, ENOEXEC);
    FAILS(coprthr_devlink(coprthr_getdev(device_named(argv[1]), 0), foreign, 0), NULL, ENOEXEC);
    return PASSED();
}
