/* The device side of <coprthr.h>. */
#ifndef COPRTHR_DEVICE_H
#define COPRTHR_DEVICE_H

static inline int coprthr_get_thread_index(void) { return (int)get_global_id(0); }

/* On a CPU, a mutex's device address is that of a pthread mutex. */
int __coprthr_lock(void *) __asm__("pthread_mutex_lock");
int __coprthr_unlock(void *) __asm__("pthread_mutex_unlock");
static inline void coprthr_mutex_lock(void *mutex) { __coprthr_lock(mutex); }
static inline void coprthr_mutex_unlock(void *mutex) { __coprthr_unlock(mutex); }

#endif
