/* Threads, mutexes and conditions on a device. See coprthr(3).
 * Each call returns 0 or an errno value. */
#include "coprthr.h"

#if defined(COPRTHR_H) && !defined(COPRTHR_THREAD_H)
#define COPRTHR_THREAD_H

#define COPRTHR_A_CREATE_JOINABLE 0
#define COPRTHR_A_CREATE_DETACHED 1
#define COPRTHR_A_CREATE_EXECUTE 0
#define COPRTHR_A_CREATE_SUSPEND 2 /* until coprthr_kill(td, SIGCONT) */
#define COPRTHR_CREATE_JOINABLE COPRTHR_A_CREATE_JOINABLE
#define COPRTHR_CREATE_DETACHED COPRTHR_A_CREATE_DETACHED

typedef struct coprthr_td* coprthr_td_t;
typedef struct coprthr_td_attr* coprthr_td_attr_t;
typedef coprthr_td_t coprthr_t;
typedef coprthr_td_attr_t coprthr_attr_t;
typedef struct coprthr_mutex* coprthr_mutex_t;
typedef struct coprthr_mutex_attr* coprthr_mutex_attr_t;
typedef struct coprthr_cond* coprthr_cond_t;
typedef struct coprthr_cond_attr* coprthr_cond_attr_t;

#ifdef __cplusplus
extern "C" {
#endif

int coprthr_attr_init(coprthr_attr_t* attr);
int coprthr_attr_destroy(coprthr_attr_t* attr);
int coprthr_attr_setdevice(coprthr_attr_t* attr, int dd);
int coprthr_attr_setdetachstate(coprthr_attr_t* attr, int state);
int coprthr_attr_setinit(coprthr_attr_t* attr, int state);
int coprthr_attr_setinitstate(coprthr_attr_t* attr, int state);

/* arg is the address of a coprthr_mem_t; the function receives that block's device address. */
int coprthr_create(coprthr_td_t* td, coprthr_attr_t* attr, coprthr_sym_t function, void* arg);
int coprthr_ncreate(unsigned int n, coprthr_td_t* td, coprthr_attr_t* attr, coprthr_sym_t function,
                    void* arg);
int coprthr_join(coprthr_td_t td, void** value);
int coprthr_kill(coprthr_td_t td, int sig);

int coprthr_mutex_attr_init(coprthr_mutex_attr_t* attr);
int coprthr_mutex_attr_destroy(coprthr_mutex_attr_t* attr);
int coprthr_mutex_attr_setdevice(coprthr_mutex_attr_t* attr, int dd);
int coprthr_mutex_init(coprthr_mutex_t* mutex, coprthr_mutex_attr_t* attr);
int coprthr_mutex_destroy(coprthr_mutex_t* mutex);
/* These two return -1 if the device fails. */
int coprthr_mutex_lock(coprthr_mutex_t* mutex);
int coprthr_mutex_unlock(coprthr_mutex_t* mutex);

int coprthr_cond_attr_init(coprthr_cond_attr_t* attr);
int coprthr_cond_attr_destroy(coprthr_cond_attr_t* attr);
int coprthr_cond_attr_setdevice(coprthr_cond_attr_t* attr, int dd);
int coprthr_cond_init(coprthr_cond_t* cond, coprthr_cond_attr_t* attr);
int coprthr_cond_destroy(coprthr_cond_t* cond);
/* A waiter may wake without a signal, so it tests its predicate in a loop. */
int coprthr_wait(coprthr_cond_t* cond, coprthr_mutex_t* mutex);
int coprthr_signal(coprthr_cond_t* cond);

#ifdef __cplusplus
}
#endif

#endif
