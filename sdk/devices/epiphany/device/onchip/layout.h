/* What the host and a core agree on. src/layout.rs is the other side.
   In a struct, this compiler aligns every array to 8 bytes. */

#ifndef LAYOUT_H
#define LAYOUT_H

#define LOCK_ADDRESS 0x68 /* In the chip's first core, it guards every atomic operation. */
#define JOB_ADDRESS 0x80
#define JOB_STACK 0
#define JOB_MAILBOX 4
#define MAX_CORES 64
#define LAUNCH_WORDS 16
#define LAUNCH_GROUP_COUNTS 10
#define SWITCH_FRAME_WORDS 24
#define SWITCH_RETURN_WORD 10

/* How a core's work ended. */
#define FINISHED 1
#define EXCEPTION 2
#define NOT_TOGETHER 3
#define NO_SUCH_THREAD 4
#define TRAPPED 5

#ifndef __ASSEMBLER__
#include <stdint.h>

struct group_row {
    uint32_t first[3], count;
};

/* A work-group that shares its core with others that it may wait for. Its stack comes before
   this, and its scratch block after. */
struct fibre {
    void *stack, *scheduler; /* Stack pointers of whichever of the two is not running. */
    struct group_row group;
    uint32_t is_finished, unused[24];
};

/* In shared memory, where a core's writes arrive in the order that it made them. */
struct mailbox {
    uint32_t outcome, detail;
    uint32_t asked, answered; /* Counts of printf calls. */
    uint32_t format, cells, cell_count, result;
    uint32_t fence, unused;
};

/* In the core's own memory. The host writes all of it before each start. */
struct job {
    void *stack;
    volatile struct mailbox *mailbox;
    void (*kernel)(void *args, void *launch, void *groups, void *scratch);
    void *args, *scratch;
    uint32_t thread, threads;
    uint32_t is_together; /* Each thread has one work-group. */
    uint32_t groups_per_turn;
    uint32_t lock;
    /* What did not fit the core: this thread's block of shared memory. The others lie beside it. */
    uint32_t overflow, overflow_bytes;
    /* If not 0, all this core's groups run at once, and `scratch` is a row of struct fibre. */
    uint32_t fibre_bytes, fibre_stack_bytes;
    uint32_t launch[LAUNCH_WORDS];
    uint32_t fences;
    struct fibre *fibre;
    uint16_t core_ids[MAX_CORES];
    /* By thread: meetings that the two have had, that it has come to, and its last flush. */
    uint8_t met[MAX_CORES];
    volatile uint8_t arrived[MAX_CORES], flushed[MAX_CORES];
};

typedef char fibre_keeps_scratch_aligned[sizeof(struct fibre) == 128 ? 1 : -1];
typedef char job_ends_where_the_code_starts[JOB_ADDRESS + sizeof(struct job) == 0x240 ? 1 : -1];

extern struct job __coprthr_job;
#define job (&__coprthr_job)
/* For waiting loops. It also ends the core's turn in the simulator. */
#define relax() __asm__ volatile("nop" ::: "memory")
#endif
#endif
