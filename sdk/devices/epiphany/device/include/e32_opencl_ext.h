/* Inter-core calls for kernels on Epiphany, in OpenCL C and in plain C. See docs/guides/epiphany.md.

   A thread is a core. In a launch with no more work-groups than cores, thread n runs group n.
   Addresses pass as integers, so that one macro serves every address space. */

#ifndef E32_OPENCL_EXT_H
#define E32_OPENCL_EXT_H

unsigned __e32_thread(int distance);
void __e32_barrier_all(void);
void __e32_barrier_pair(unsigned other);
unsigned __e32_memaddr(unsigned address, unsigned thread);
void __e32_memcopy(unsigned to, unsigned from, unsigned bytes);
void __e32_memsync(void);
int __e32_mutex_trylock(unsigned mutex);
void __e32_mutex_lock(unsigned mutex);
void __e32_mutex_unlock(unsigned mutex);

/* The thread `distance` places after this one, round the ring of the launch's threads. */
#define get_thread(distance) __e32_thread(distance)
#define get_thread_self() __e32_thread(0)
#define get_thread_next() __e32_thread(1)
#define get_thread_prev() __e32_thread(-1)

/* Both include a memsync. */
#define barrier_thread_all() __e32_barrier_all()
#define barrier_thread_pair(other) __e32_barrier_pair(other)

/* Where `thread` has its copy of a __local object. */
#define memaddr(pointer, thread) ((__global void *)__e32_memaddr((unsigned)(pointer), thread))
#define memcopy(to, from, bytes) __e32_memcopy((unsigned)(to), (unsigned)(from), bytes)
/* To that thread's copy of `to`; from that thread's copy of `from`. */
#define memsend(to, from, bytes, thread) memcopy(memaddr(to, thread), from, bytes)
#define memrecv(to, from, bytes, thread) memcopy(to, memaddr(from, thread), bytes)
/* Waits until this thread's writes have arrived. */
#define memsync() __e32_memsync()

/* A mutex is an int in a buffer, or in one thread's memory as memaddr gives it. */
#define mutex_init(mutex) __e32_mutex_unlock((unsigned)(mutex))
#define mutex_lock(mutex) __e32_mutex_lock((unsigned)(mutex))
/* 0 if it was taken. */
#define mutex_trylock(mutex) __e32_mutex_trylock((unsigned)(mutex))
#define mutex_unlock(mutex) __e32_mutex_unlock((unsigned)(mutex))
#define mutex_destroy(mutex) ((void)(mutex))

#endif
