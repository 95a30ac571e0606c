/* The cross-compiler, which needs no device. See coprthr(3). */
#ifndef COPRTHR_CC_H
#define COPRTHR_CC_H

#include "../coprthr.h"

#define COPRTHR_CC_TARGET_X86_64 "-mtarget=x86_64"
#define COPRTHR_CC_TARGET_I386 "-mtarget=i386"
#define COPRTHR_CC_TARGET_ARM32 "-mtarget=arm32"
#define COPRTHR_CC_TARGET_AARCH64 "-mtarget=aarch64"
#define COPRTHR_CC_TARGET_E32_EMEK "-mtarget=e32_emek"
#define COPRTHR_CC_TARGET_E32 "-mtarget=e32"
#define COPRTHR_CC_TARGET_ARM32_ANDROID "-mtarget=arm32_android"
#define COPRTHR_CC_TARGET_MIC "-mtarget=mic"

#ifdef __cplusplus
extern "C" {
#endif

/* opt holds one -mtarget=, or is "--targets" or "--version", which only fill the log.
 * *log, if log is not NULL, receives a text that the caller frees with free. */
coprthr_program_t coprthr_cc(const char* src, size_t len, const char* opt, char** log);
size_t coprthr_cc_write_bin(const char* path, coprthr_program_t program, int flags);
coprthr_program_t coprthr_cc_read_bin(const char* path, int flags);

#ifdef __cplusplus
}
#endif

#endif
