/* The low-level COPRTHR API: streams and direct access to devices. See coprthr(3).
 * A call that fails says why on standard error and sets errno. */
#if defined(__coprthr_device__) || defined(__OPENCL_VERSION__)
#include "coprthr/device/coprthr.h"
#elif !defined(COPRTHR_H)
#define COPRTHR_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#ifndef _WIN32
#include <pthread.h>
#include <unistd.h>
#endif

#define COPRTHR_ARCH_ID_X86_64 1
#define COPRTHR_ARCH_ID_I386 2
#define COPRTHR_ARCH_ID_ARM32 3
#define COPRTHR_ARCH_ID_E32_EMEK 4
#define COPRTHR_ARCH_ID_E32 5
#define COPRTHR_ARCH_ID_MIC 6
#define COPRTHR_ARCH_ID_AARCH64 7
#define COPRTHR_ARCH_ID_CPU 8 /* whichever this machine has */

#define COPRTHR_DEVICE_X86_64 ((char*)COPRTHR_ARCH_ID_X86_64)
#define COPRTHR_DEVICE_I386 ((char*)COPRTHR_ARCH_ID_I386)
#define COPRTHR_DEVICE_ARM32 ((char*)COPRTHR_ARCH_ID_ARM32)
#define COPRTHR_DEVICE_E32_EMEK ((char*)COPRTHR_ARCH_ID_E32_EMEK)
#define COPRTHR_DEVICE_E32 ((char*)COPRTHR_ARCH_ID_E32)
#define COPRTHR_DEVICE_MIC ((char*)COPRTHR_ARCH_ID_MIC)
#define COPRTHR_DEVICE_AARCH64 ((char*)COPRTHR_ARCH_ID_AARCH64)
#define COPRTHR_DEVICE_CPU ((char*)COPRTHR_ARCH_ID_CPU)

#define COPRTHR_O_NONBLOCK 0x1
#define COPRTHR_O_STREAM 0x10
#define COPRTHR_O_THREAD 0x20
#define COPRTHR_O_EXCLUSIVE 0x40
#define COPRTHR_O_DEFAULT COPRTHR_O_STREAM

#define COPRTHR_E_WAIT 0x1   /* queued, then waited for */
#define COPRTHR_E_NOWAIT 0x2 /* queued */
#define COPRTHR_E_NOW 0x4    /* done at once, even while a kernel runs */
#define COPRTHR_E_IMMEDIATE COPRTHR_E_NOW
#define COPRTHR_E_DIRECT COPRTHR_E_NOW
#define COPRTHR_E_DEFAULT COPRTHR_E_NOWAIT

#define COPRTHR_DEVMEM_TYPE_BUFFER 0x1
#define COPRTHR_DEVMEM_TYPE_MUTEX 0x2
#define COPRTHR_DEVMEM_TYPE_SIGNAL 0x4
#define COPRTHR_DEVMEM_TYPE_REGISTER 0x8
#define COPRTHR_DEVMEM_TYPE_FIFO 0x10
#define COPRTHR_DEVMEM_TYPE_STACK 0x20
#define COPRTHR_DEVMEM_TYPEMASK 0xff
#define COPRTHR_DEVMEM_PROT_ENABLED 0x800
#define COPRTHR_DEVMEM_PROT_READ 0x900
#define COPRTHR_DEVMEM_PROT_WRITE 0xa00
#define COPRTHR_DEVMEM_PROTMASK 0xf00
#define COPRTHR_DEVMEM_FIXED 0x1000

#define COPRTHR_DEVLOCK_NOWAIT 0x1
#define COPRTHR_DEVLOCK_NOINIT 0x2
#define COPRTHR_DEVUNLOCK_PERSIST 0x4

#define COPRTHR_DEVSUP_F_RUNTIME 0x1
#define COPRTHR_DEVSUP_F_COMPILER 0x2
#define COPRTHR_DEVSUP_F_STREAM 0x10
#define COPRTHR_DEVSUP_F_THREAD 0x20
#define COPRTHR_DEVSUP_F_SIGNAL 0x40
#define COPRTHR_DEVSUP_F_MEM_BUFFER 0x1000
#define COPRTHR_DEVSUP_F_MEM_MUTEX 0x2000
#define COPRTHR_DEVSUP_F_MEM_SIGNAL 0x4000
#define COPRTHR_DEVSUP_F_MEM_REGISTER 0x8000
#define COPRTHR_DEVSUP_F_MEM_FIFO 0x10000
#define COPRTHR_DEVSUP_F_MEM_STACK 0x20000
#define COPRTHR_DEVSUP_F_MEM_PROT 0x100000
#define COPRTHR_DEVSUP_F_MEM_OFFSET 0x200000

#define COPRTHR_CTL_TESTSUP 10
#define COPRTHR_DEVCTL_TESTSUP COPRTHR_CTL_TESTSUP

/* No call takes these. */
#define COPRTHR_S_EXECUTE 0x1
#define COPRTHR_S_YIELD 0x2
#define COPRTHR_S_SUSPEND 0x4
#define COPRTHR_S_EXIT 0x8
#define COPRTHR_S_PREEMPT 0x100
#define COPRTHR_S_NOPREEMPT 0x200
#define COPRTHR_S_CLEANUP 0x400

typedef struct coprthr_device* coprthr_dev_t;
typedef struct coprthr_mem* coprthr_mem_t;
typedef struct coprthr_program* coprthr_program_t;
typedef struct coprthr_kernel* coprthr_kernel_t;
typedef struct coprthr_event* coprthr_event_t;
typedef coprthr_kernel_t coprthr_sym_t;
typedef coprthr_kernel_t coprthr_symbol_t;

/* In each language, the type that can be assigned to the most others. */
#ifdef __cplusplus
#define COPRTHR_HANDLE_(type) type
extern "C" {
#else
#define COPRTHR_HANDLE_(type) void*
#endif

/* Streams. dd is a descriptor from coprthr_dopen, for which 0 is valid and -1 is failure. */
int coprthr_dopen(const char* path, int flags);
int coprthr_dclose(int dd);

/* *log, if log is not NULL, receives a text that the caller frees with free. */
coprthr_program_t coprthr_dcompile(int dd, const char* src, size_t len, const char* opt, char** log);
COPRTHR_HANDLE_(coprthr_kernel_t) coprthr_getsym(coprthr_program_t program, const char* name);

COPRTHR_HANDLE_(coprthr_mem_t) coprthr_dmalloc(int dd, size_t size, int flags);
COPRTHR_HANDLE_(coprthr_mem_t) coprthr_drealloc(int dd, void* mem, size_t size, int flags);
void coprthr_dfree(int dd, void* mem);

/* buf must last until the transfer has finished. Events need no release. */
COPRTHR_HANDLE_(coprthr_event_t)
coprthr_dwrite(int dd, coprthr_mem_t mem, size_t offset, const void* buf, size_t len, int flags);
COPRTHR_HANDLE_(coprthr_event_t)
coprthr_dread(int dd, coprthr_mem_t mem, size_t offset, void* buf, size_t len, int flags);
COPRTHR_HANDLE_(coprthr_event_t)
coprthr_dcopy(int dd, coprthr_mem_t src, size_t src_offset, coprthr_mem_t dst, size_t dst_offset,
              size_t len, int flags);

/* args[i] is the address of a coprthr_mem_t for a pointer, of a size_t for a __local pointer, and
 * of the value for anything else. The values are read during the call. */
coprthr_event_t coprthr_dexec(int dd, coprthr_kernel_t kernel, unsigned int nargs, void** args,
                              unsigned int nthr, void* reserved, int flags);
coprthr_event_t coprthr_dnexec(int dd, unsigned int nkrn, coprthr_kernel_t* kernels,
                               unsigned int* nargs, void*** args, unsigned int* nthr,
                               void** reserved, int flags);

int coprthr_dwaitev(int dd, coprthr_event_t event);
int coprthr_dwait(int dd);

/* Devices. These calls block, and pass the stream by. */
COPRTHR_HANDLE_(coprthr_dev_t) coprthr_getdev(const char* path, int flags);
int coprthr_devlock(coprthr_dev_t dev, int flags);
int coprthr_devunlock(coprthr_dev_t dev, int flags);
int coprthr_devctl(coprthr_dev_t dev, int request, ...);

COPRTHR_HANDLE_(coprthr_mem_t)
coprthr_devmemalloc(coprthr_dev_t dev, void* addr, size_t n, size_t size, int flags);
void coprthr_devmemfree(coprthr_dev_t dev, coprthr_mem_t mem);
size_t coprthr_memsize(coprthr_mem_t mem);
/* The address as kernels see it. A mutex or a condition may be cast to coprthr_mem_t for this. */
void* coprthr_memptr(coprthr_mem_t mem, int flags);

size_t coprthr_devread(coprthr_dev_t dev, coprthr_mem_t mem, size_t offset, void* buf, size_t len,
                       int flags);
size_t coprthr_devwrite(coprthr_dev_t dev, coprthr_mem_t mem, size_t offset, const void* buf,
                        size_t len, int flags);
size_t coprthr_devcopy(coprthr_dev_t dev, coprthr_mem_t src, size_t src_offset, coprthr_mem_t dst,
                       size_t dst_offset, size_t len, int flags);

COPRTHR_HANDLE_(coprthr_program_t)
coprthr_devcompile(coprthr_dev_t dev, const char* src, size_t len, const char* opt, char** log);
COPRTHR_HANDLE_(coprthr_program_t)
coprthr_devlink(coprthr_dev_t dev, coprthr_program_t program, int flags);
int coprthr_devexec(coprthr_dev_t dev, int nthr, coprthr_kernel_t kernel, unsigned int nargs,
                    void** args);

#ifdef __cplusplus
}
#endif

/* The first takes an ARCH_ID as well, and the second a reserved pointer after nthr. */
#define coprthr_getdev(path, flags) (coprthr_getdev)((const char*)(uintptr_t)(path), flags)
#define coprthr_devexec(...) \
    COPRTHR_SEVENTH_(__VA_ARGS__, COPRTHR_DEVEXEC_6_, (coprthr_devexec), 0)(__VA_ARGS__)
#define COPRTHR_SEVENTH_(a, b, c, d, e, f, chosen, ...) chosen
#define COPRTHR_DEVEXEC_6_(dev, nthr, reserved, kernel, nargs, args) \
    (coprthr_devexec)(dev, nthr, kernel, nargs, args)

#include "coprthr_thread.h"

#endif
