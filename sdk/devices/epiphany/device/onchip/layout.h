/* What the host and a core agree on. src/layout.rs is the other side.
   In a struct, this compiler aligns every array to 8 bytes. */

#ifndef LAYOUT_H
#define LAYOUT_H

#define LOCK_ADDRESS 0x68 /* In the chip's first core, it guards every atomic operation. */
#define JOB_ADDRESS 0x80
#define TEAM_ADDRESS 0x240
#define JOB_STACK 0
#define JOB_MAILBOX 4
#define MAX_CORES 64
#define MAX_TEAM 16
#define LAUNCH_WORDS 16
#define LAUNCH_GLOBAL_SIZES 1
#define SWITCH_FRAME_WORDS 24
#define SWITCH_RETURN_WORD 10

/* The words of __coprthr_item, which kernels read. */
#define ITEM_LOCAL_ID 0
#define ITEM_LOCAL_SIZE 3
#define ITEM_ENQUEUED_SIZE 6
#define ITEM_GROUP_ID 9
#define ITEM_GROUP_COUNT 12
#define ITEM_LOCAL_MEMORY 15
#define ITEM_LOCAL_END 16
#define ITEM_WORDS 18

/* How a core's work ended. */
#define FINISHED 1
#define EXCEPTION 2
#define NOT_TOGETHER 3
#define NO_SUCH_THREAD 4
#define TRAPPED 5
#define SHARED_OBJECT 6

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
    uint32_t thread, threads; /* Within the team. */
    uint32_t is_together; /* Each work-item of a group is a thread. */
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

/* A team is the cores that run one group together; often that is one core. The host writes this
   with the job, and leaves what follows `meets` zero. */
struct team {
    uint32_t item[ITEM_WORDS];
    uint32_t number, count; /* Among the launch's teams. */
    uint32_t is_spread; /* The kernel runs one work-item, and the job's launch has groups of one. */
    uint32_t meets; /* Threads wait for each other at the end of a group. */
    /* Of barriers. Each signal is twice the round, plus 1 for threads that have returned. */
    uint32_t round;
    volatile uint32_t released;
    volatile uint8_t gathered[MAX_TEAM];
    /* By thread: whether this one waits for its data, and the place that it has offered this one. */
    volatile uint8_t is_receiving[MAX_TEAM];
    struct offer {
        volatile uint32_t bytes, address;
    } offers[MAX_TEAM];
};

typedef char fibre_keeps_scratch_aligned[sizeof(struct fibre) == 128 ? 1 : -1];
typedef char team_follows_the_job[JOB_ADDRESS + sizeof(struct job) == TEAM_ADDRESS ? 1 : -1];
typedef char team_ends_where_the_code_starts[TEAM_ADDRESS + sizeof(struct team) == 0x340 ? 1 : -1];

extern struct job __coprthr_job;
extern struct team __coprthr_item;
#define job (&__coprthr_job)
#define team (&__coprthr_item)
#define keep_order() __asm__ volatile("" ::: "memory")
/* For waiting loops. It also ends the core's turn in the simulator. */
#define relax() __asm__ volatile("nop" ::: "memory")
#endif
#endif
