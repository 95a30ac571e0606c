/* What the threads of a team do together: barriers, and the calls of e32_opencl_ext.h. It is
   compiled after library.c, in one unit with it. */

#include "layout.h"
#include <errno.h>
#include <string.h>

#define XCL_NOWAIT 1
#define XCL_MEM_FENCE 0x20

/* Barriers. The first thread gathers the others, and then releases them. */

/* Says whether all have returned from the kernel. */
static uint32_t meet(uint32_t have_returned)
{
    uint32_t round = ++team->round << 1 & 0xff;
    flush();
    if (job->thread != 0) {
        *in_thread(&team->gathered[job->thread], 0) = round | have_returned;
        while ((team->released & ~1) != round)
            relax();
        keep_order();
        return team->released & 1;
    }
    for (uint32_t thread = 1; thread < job->threads; thread++) {
        while ((team->gathered[thread] & ~1) != round)
            relax();
        have_returned &= team->gathered[thread];
    }
    for (uint32_t thread = 1; thread < job->threads; thread++)
        *in_thread(&team->released, thread) = round | have_returned;
    keep_order();
    return have_returned;
}

void __coprthr_meet(void) { meet(0); }

/* A thread that has returned counts as arriving at every barrier, and keeps its memory for the others. */
static void leave_group(void)
{
    while (!meet(1))
        continue;
}

static void check_thread(uint32_t thread)
{
    if (!job->is_together)
        stop(NOT_TOGETHER, 0);
    if (thread >= job->threads)
        stop(NO_SUCH_THREAD, thread);
}

static void await_data(uint32_t thread)
{
    while (team->is_receiving[thread])
        relax();
    keep_order();
}

void __e32_thread_barrier(int kind)
{
    check_thread(0);
    meet(0);
    if (kind & XCL_MEM_FENCE)
        for (uint32_t thread = 0; thread < job->threads; thread++)
            await_data(thread);
}

/* Two threads count their meetings, and each tells the other how far it has come. */
void __e32_thread_pair(int kind, uint32_t other)
{
    check_thread(other);
    flush();
    *in_thread(&job->arrived[job->thread], other) = job->met[other] + 1;
    while (job->arrived[other] == job->met[other])
        relax();
    job->met[other]++;
    keep_order();
}

/* Threads are numbered as the work-items of a whole group. */

static uint32_t thread_with(const uint32_t *ids)
{
    const uint32_t *sizes = &team->item[ITEM_ENQUEUED_SIZE];
    uint32_t thread = (ids[2] * sizes[1] + ids[1]) * sizes[0] + ids[0];
    check_thread(thread);
    for (uint32_t dim = 0; dim < 3; dim++)
        if (ids[dim] >= team->item[ITEM_LOCAL_SIZE + dim])
            stop(NO_SUCH_THREAD, thread);
    return thread;
}

uint32_t __e32_thread_along(uint32_t dim, int step)
{
    const uint32_t *own = &team->item[ITEM_LOCAL_ID];
    uint32_t ids[3] = {own[0], own[1], own[2]};
    if (dim < 3) {
        uint32_t size = team->item[ITEM_LOCAL_SIZE + dim], id = ids[dim] + step;
        ids[dim] = id < size ? id : step > 0 ? 0 : size - 1;
    }
    return thread_with(ids);
}

uint32_t __e32_thread_at(uint32_t dims, const uint32_t *given)
{
    uint32_t ids[3] = {given[0], dims > 1 ? given[1] : 0, dims > 2 ? given[2] : 0};
    return thread_with(ids);
}

/* Threads' memories. */

/* What is not in some thread's own memory is the same for all. */
static uint32_t copy_in(uint32_t address, uint32_t thread)
{
    for (uint32_t owner = 0; owner < job->threads; owner++) {
        uint32_t overflow = job->overflow + (owner - job->thread) * job->overflow_bytes;
        if (address - overflow < job->overflow_bytes)
            return address + (thread - owner) * job->overflow_bytes;
        if (address >> 20 == job->core_ids[owner])
            address &= LOCAL_ADDRESSES - 1;
    }
    return address < LOCAL_ADDRESSES ? in_thread(address, thread) : address;
}

/* The address by which other threads reach what this one means. */
static uint32_t on_mesh(uint32_t address)
{
    return address < LOCAL_ADDRESSES ? in_thread(address, job->thread) : address;
}

uint32_t __e32_thread_address(uint32_t address, uint32_t thread, int flags)
{
    check_thread(thread);
    if (thread != 0 && address >= team->item[ITEM_LOCAL_MEMORY] && address < team->item[ITEM_LOCAL_END])
        stop(SHARED_OBJECT, address);
    return copy_in(address, thread);
}

uint32_t __e32_thread_copy(uint32_t to, uint32_t from, uint32_t bytes, int flags)
{
    memcpy((void *)to, (const void *)from, bytes);
    if (flags & XCL_NOWAIT)
        return 0;
    flush();
    return to;
}

uint32_t __e32_thread_sync(uint32_t address, uint32_t bytes, uint32_t thread, int flags)
{
    return __e32_thread_copy(__e32_thread_address(address, thread, 0), address, bytes, flags) ? address : 0;
}

uint32_t __e32_thread_receive(uint32_t to, uint32_t bytes, uint32_t thread, int flags)
{
    check_thread(thread);
    await_data(thread);
    flush();
    team->is_receiving[thread] = 1;
    struct offer *offer = in_thread(&team->offers[job->thread], thread);
    offer->bytes = bytes;
    offer->address = on_mesh(to);
    if (flags & XCL_NOWAIT)
        return 0;
    await_data(thread);
    return to;
}

uint32_t __e32_thread_send(uint32_t from, uint32_t bytes, uint32_t thread, int flags)
{
    check_thread(thread);
    struct offer *offer = &team->offers[thread];
    while (!offer->address)
        relax();
    __e32_thread_copy(offer->address, from, bytes < offer->bytes ? bytes : offer->bytes, 0);
    offer->address = 0;
    *in_thread(&team->is_receiving[job->thread], thread) = 0;
    return from;
}

/* Mutexes. Of one in the threads' own memories, all use the first thread's copy. */

int __e32_mutex_trylock(uint32_t mutex)
{
    return __coprthr_cas32((void *)copy_in(mutex, 0), 0, 1) ? EBUSY : 0;
}

int __e32_mutex_lock(uint32_t mutex)
{
    while (__e32_mutex_trylock(mutex))
        do
            __coprthr_pause();
        while (*(volatile uint32_t *)copy_in(mutex, 0));
    return 0;
}

int __e32_mutex_unlock(uint32_t mutex)
{
    flush();
    *(volatile uint32_t *)copy_in(mutex, 0) = 0;
    return 0;
}

int __e32_mutex_init(uint32_t mutex, uint32_t attributes) { return __e32_mutex_unlock(mutex); }

int __e32_mutex_destroy(uint32_t mutex) { return 0; }
