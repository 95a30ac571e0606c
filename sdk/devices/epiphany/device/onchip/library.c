/* What kernels call on an Epiphany core: atomics, fences, printf and the inter-core extras.

   A store to another core or to shared memory is only posted. Stores from one core to one place
   arrive in order, but a load may overtake them, so a store is known to have arrived only once a
   later one has been read back. */

#include "layout.h"
#include <stddef.h>
#include <string.h>

#define LOCAL_ADDRESSES (1u << 20)
#define keep_order() __asm__ volatile("" ::: "memory")

void __coprthr_stop(uint32_t outcome, uint32_t detail) __attribute__((noreturn));

/* The program's code may be in shared memory, too far from the start-up code for a branch. */
static void __attribute__((noreturn)) stop(uint32_t outcome, uint32_t detail)
{
    void (*volatile far)(uint32_t, uint32_t) = __coprthr_stop;
    far(outcome, detail);
    __builtin_unreachable();
}

void __coprthr_trap(void) { stop(TRAPPED, 0); }

/* Kernels do not run the timers, and clang gives 0 where there is no counter. */
uint64_t __coprthr_cycles(void) { return 0; }

void __coprthr_fence(void)
{
    uint32_t token = ++job->fences;
    keep_order();
    job->mailbox->fence = token;
    while (job->mailbox->fence != token)
        relax();
    keep_order();
}

int __coprthr_printf(void *sink, const char *format, const uint64_t *cells, size_t count)
{
    volatile struct mailbox *mailbox = job->mailbox;
    uint32_t number = mailbox->answered + 1;
    (void)sink;
    keep_order();
    mailbox->format = (uint32_t)format;
    mailbox->cells = (uint32_t)cells;
    mailbox->cell_count = count;
    mailbox->asked = number;
    while (mailbox->answered != number)
        relax();
    return (int)mailbox->result;
}

/* Threads' memories. */

static void check_thread(uint32_t thread)
{
    if (thread >= job->threads)
        stop(NO_SUCH_THREAD, thread);
}

uint32_t __e32_memaddr(uint32_t address, uint32_t thread)
{
    check_thread(thread);
    if (address < LOCAL_ADDRESSES)
        return (uint32_t)job->core_ids[thread] << 20 | address;
    if (address - job->overflow < job->overflow_bytes)
        return address + (thread - job->thread) * job->overflow_bytes;
    return address;
}

static volatile uint8_t *own_slot(volatile uint8_t *slots, uint32_t thread)
{
    return (volatile uint8_t *)__e32_memaddr((uint32_t)&slots[job->thread], thread);
}

void __e32_memsync(void)
{
    __coprthr_fence();
    for (uint32_t thread = 0; thread < job->threads; thread++) {
        volatile uint8_t *slot = own_slot(job->flushed, thread);
        uint8_t token = *slot + 1;
        *slot = token;
        while (*slot != token)
            relax();
    }
    keep_order();
}

void __e32_memcopy(uint32_t to, uint32_t from, uint32_t bytes)
{
    memcpy((void *)to, (const void *)from, bytes);
}

/* Atomics. TESTSET is the chip's only one, and it does not reach shared memory. */

static void lock(void)
{
    __coprthr_fence();
    for (;;) {
        uint32_t was = 1;
        __asm__ volatile("testset %0, [%1, %2]" : "+r"(was) : "r"(job->lock), "r"(0) : "memory");
        if (was == 0)
            return;
        relax();
    }
}

static void unlock(volatile void *written)
{
    uint32_t core = (uint32_t)written >> 20, is_on_chip = 0;
    for (uint32_t thread = 0; thread < job->threads; thread++)
        is_on_chip |= core == job->core_ids[thread];
    if (is_on_chip)
        __e32_memsync();
    else
        __coprthr_fence();
    *(volatile uint32_t *)job->lock = 0;
}

#define COMPARE_AND_SWAP(name, type)                                                               \
    type name(void *address, type expected, type replacement)                                      \
    {                                                                                              \
        volatile type *place = address;                                                            \
        lock();                                                                                    \
        type old = *place;                                                                         \
        if (old == expected)                                                                       \
            *place = replacement;                                                                  \
        unlock(place);                                                                             \
        return old;                                                                                \
    }

COMPARE_AND_SWAP(__coprthr_cas32, uint32_t)
COMPARE_AND_SWAP(__coprthr_cas64, uint64_t)

int __e32_mutex_trylock(uint32_t mutex)
{
    return __coprthr_cas32((void *)mutex, 0, 1) != 0;
}

void __e32_mutex_lock(uint32_t mutex)
{
    while (__e32_mutex_trylock(mutex))
        do
            __coprthr_pause();
        while (*(volatile uint32_t *)mutex);
}

void __e32_mutex_unlock(uint32_t mutex)
{
    __e32_memsync();
    *(volatile uint32_t *)mutex = 0;
}

/* Barriers. Two threads count their meetings, and each tells the other how far it has come. */

uint32_t __e32_thread(int distance)
{
    int thread = ((int)job->thread + distance % (int)job->threads) % (int)job->threads;
    return thread < 0 ? thread + job->threads : (uint32_t)thread;
}

static void arrive(uint32_t thread)
{
    *own_slot(job->arrived, thread) = job->met[thread] + 1;
}

static void await(uint32_t thread)
{
    while (job->arrived[thread] == job->met[thread])
        relax();
    keep_order();
}

static void prepare_to_meet(void)
{
    if (!job->is_together)
        stop(NOT_TOGETHER, 0);
    __e32_memsync();
}

void __e32_barrier_pair(uint32_t other)
{
    prepare_to_meet();
    arrive(other);
    await(other);
    job->met[other]++;
}

void __e32_barrier_all(void)
{
    if (job->thread != 0) {
        __e32_barrier_pair(0);
        return;
    }
    prepare_to_meet();
    for (uint32_t thread = 1; thread < job->threads; thread++)
        await(thread);
    for (uint32_t thread = 1; thread < job->threads; thread++) {
        arrive(thread);
        job->met[thread]++;
    }
}
