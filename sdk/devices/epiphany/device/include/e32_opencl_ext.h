/* Inter-core calls for kernels on Epiphany, in OpenCL C and in plain C. See docs/guides/epiphany.md.

   A thread is a work-item of the group, on a core of its own. Addresses pass as integers, so that
   one macro serves every address space. */

#ifndef E32_OPENCL_EXT_H
#define E32_OPENCL_EXT_H

#define XCL_NOWAIT 1
#define XCL_NOFAIL 2
#define XCL_MEM_DMA 4
#define XCL_MEM_FENCE 0x20

typedef unsigned threadspec_t;
typedef int mutex_t;
typedef int mutexattr_t;

threadspec_t __e32_thread_along(int dim, int step);
threadspec_t __e32_thread_at(int dims, unsigned local_ids);
void __e32_thread_barrier(int kind);
void __e32_thread_pair(int kind, threadspec_t thread);
unsigned __e32_thread_address(unsigned address, threadspec_t thread, int flags);
unsigned __e32_thread_copy(unsigned to, unsigned from, unsigned bytes, int flags);
unsigned __e32_thread_sync(unsigned address, unsigned bytes, threadspec_t thread, int flags);
unsigned __e32_thread_receive(unsigned to, unsigned bytes, threadspec_t thread, int flags);
unsigned __e32_thread_send(unsigned from, unsigned bytes, threadspec_t thread, int flags);
int __e32_mutex_init(unsigned mutex, unsigned attributes);
int __e32_mutex_destroy(unsigned mutex);
int __e32_mutex_lock(unsigned mutex);
int __e32_mutex_trylock(unsigned mutex);
int __e32_mutex_unlock(unsigned mutex);

/* OpenCL C has no pointer into every address space, so there a result has its argument's type. */
#ifdef __OPENCL_C_VERSION__
#define __e32_like(pointer, address) \
    ({ __typeof__((pointer) + 0) __result = (__typeof__((pointer) + 0))(address); __result; })
#else
#define __e32_like(pointer, address) __e32_pointer(address)
static inline void *__e32_pointer(unsigned address) { return (void *)address; }
#endif

/* Neighbours wrap round at the ends. */
#define get_thread_self() __e32_thread_along(0, 0)
#define get_thread_next(dim) __e32_thread_along(dim, 1)
#define get_thread_prev(dim) __e32_thread_along(dim, -1)
#define get_thread(dims, local_ids) __e32_thread_at(dims, (unsigned)(local_ids))

#define barrier_thread_all(kind) __e32_thread_barrier(kind)
#define barrier_thread_pair(kind, thread) __e32_thread_pair(kind, thread)

#define memaddr(pointer, thread, flags) \
    __e32_like(pointer, __e32_thread_address((unsigned)(pointer), thread, flags))
#define memcopy(to, from, bytes, flags) \
    __e32_like(to, __e32_thread_copy((unsigned)(to), (unsigned)(from), bytes, flags))
#define memsync(pointer, bytes, thread, flags) \
    __e32_like(pointer, __e32_thread_sync((unsigned)(pointer), bytes, thread, flags))
#define memrecv(to, bytes, thread, flags) \
    __e32_like(to, __e32_thread_receive((unsigned)(to), bytes, thread, flags))
#define memsend(from, bytes, thread, flags) \
    __e32_like(from, __e32_thread_send((unsigned)(from), bytes, thread, flags))

#define mutex_init(mutex, attributes) __e32_mutex_init((unsigned)(mutex), (unsigned)(attributes))
#define mutex_lock(mutex) __e32_mutex_lock((unsigned)(mutex))
#define mutex_trylock(mutex) __e32_mutex_trylock((unsigned)(mutex))
#define mutex_unlock(mutex) __e32_mutex_unlock((unsigned)(mutex))
#define mutex_destroy(mutex) __e32_mutex_destroy((unsigned)(mutex))

#endif
