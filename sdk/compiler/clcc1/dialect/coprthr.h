/* The device side of <coprthr.h>. Mutexes and conditions are named by their coprthr_memptr. */
#ifndef COPRTHR_DEVICE_H
#define COPRTHR_DEVICE_H

static inline int coprthr_get_thread_index(void) { return (int)get_global_id(0); }

#ifndef __coprthr_no_pthreads__

/* On a CPU they are those of the host's thread library. */
int __coprthr_lock(void *) __asm__("pthread_mutex_lock");
int __coprthr_unlock(void *) __asm__("pthread_mutex_unlock");
int __coprthr_wait(void *, void *) __asm__("pthread_cond_wait");
int __coprthr_signal(void *) __asm__("pthread_cond_signal");
static inline void coprthr_mutex_lock(void *mutex) { __coprthr_lock(mutex); }
static inline void coprthr_mutex_unlock(void *mutex) { __coprthr_unlock(mutex); }
static inline void coprthr_wait(void *condition, void *mutex) { __coprthr_wait(condition, mutex); }
static inline void coprthr_signal(void *condition) { __coprthr_signal(condition); }

#else

/* The host has no atomic operation on a co-processor's memory, so each word has one writing side.
   Word 0 is the host's and word 1 the device's: in a mutex a claim, in a condition a count of
   signals. Word 2 of a mutex settles which of the device's threads may claim it.
   The compiler sees that these loops poll, and lets other threads run in them. */

static inline void coprthr_mutex_lock(void *mutex) {
  volatile unsigned *word = (volatile unsigned *)mutex;
  while (word[2] || __sync_val_compare_and_swap(word + 2, 0, 1)) continue;
  for (;;) {
    /* On a mesh a read can overtake a write, so the claim is read back before the host's. */
    word[1] = 1;
    do __sync_synchronize(); while (!word[1]);
    if (!word[0]) break;
    word[1] = 0;
    while (word[0] || word[1]) continue;
  }
  __sync_synchronize();
}

static inline void coprthr_mutex_unlock(void *mutex) {
  volatile unsigned *word = (volatile unsigned *)mutex;
  __sync_synchronize();
  word[1] = 0;
  while (word[1]) __sync_synchronize();
  __sync_val_compare_and_swap(word + 2, 1, 0);
}

static inline void coprthr_wait(void *condition, void *mutex) {
  volatile unsigned *word = (volatile unsigned *)condition;
  unsigned signals = word[0] + word[1];
  coprthr_mutex_unlock(mutex);
  while (word[0] + word[1] == signals) continue;
  coprthr_mutex_lock(mutex);
}

static inline void coprthr_signal(void *condition) {
  __sync_fetch_and_add((unsigned *)condition + 1, 1);
}

#endif
#endif
