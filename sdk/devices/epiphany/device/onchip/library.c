/* What kernels call on an Epiphany core: atomics, fences and printf.

   A store to another core or to shared memory is only posted. Stores from one core to one place
   arrive in order, but a load may overtake them, so a store is known to have arrived only once a
   later one has been read back. */

#include "layout.h"
#include <stddef.h>

#define LOCAL_ADDRESSES (1u << 20)

void __coprthr_stop(uint32_t outcome, uint32_t detail) __attribute__((noreturn));

/* The program's code may be in shared memory, too far from the start-up code for a branch. */
static void __attribute__((noreturn)) stop(uint32_t outcome, uint32_t detail)
{
    void (*volatile far)(uint32_t, uint32_t) = __coprthr_stop;
    far(outcome, detail);
    __builtin_unreachable();
}

void __coprthr_trap(void) { stop(TRAPPED, (uint32_t)__builtin_return_address(0)); }

/* Kernels do not run the timers, and clang gives 0 where there is no counter. */
uint64_t __coprthr_cycles(void) { return 0; }

static void flush_shared_memory(void)
{
    uint32_t token = ++job->fences;
    keep_order();
    job->mailbox->fence = token;
    while (job->mailbox->fence != token)
        relax();
    keep_order();
}

/* A thread's copy of something in this core's memory. */
#define in_thread(address, thread) \
    ((__typeof__(address))((uint32_t)job->core_ids[thread] << 20 | (uint32_t)(address)))

static void flush_thread(uint32_t thread)
{
    volatile uint8_t *slot = in_thread(&job->flushed[job->thread], thread);
    uint8_t token = *slot + 1;
    *slot = token;
    while (*slot != token)
        relax();
    keep_order();
}

/* Waits until all of this thread's writes have arrived. */
static void flush(void)
{
    flush_shared_memory();
    for (uint32_t thread = 0; thread < job->threads; thread++)
        flush_thread(thread);
}

/* A group's local memory is in its first thread's core. */
void __coprthr_fence(void)
{
    flush_shared_memory();
    if (job->thread != 0)
        flush_thread(0);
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
        flush();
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
