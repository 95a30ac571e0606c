/* Runs this core's share of the work-groups. */

#include "layout.h"

void __coprthr_switch(void **from, void *to);

static struct fibre *fibre_at(uint32_t number)
{
    return (void *)((char *)job->scratch + number * job->fibre_bytes + job->fibre_stack_bytes);
}

static void run_fibre(void)
{
    struct fibre *fibre = job->fibre;
    job->kernel(job->args, job->launch, &fibre->group, fibre + 1);
    fibre->is_finished = 1;
    __coprthr_switch(&fibre->stack, fibre->scheduler);
}

static void make_fibre(struct fibre *fibre, const struct group_row *group)
{
    uint32_t *frame = (uint32_t *)fibre - 4 - SWITCH_FRAME_WORDS;
    frame[SWITCH_RETURN_WORD] = (uint32_t)run_fibre;
    fibre->stack = frame;
    fibre->group = *group;
    fibre->is_finished = 0;
}

static void run_fibres(uint32_t count)
{
    for (uint32_t running = count; running > 0;)
        for (uint32_t number = 0; number < count; number++) {
            struct fibre *fibre = job->fibre = fibre_at(number);
            if (!fibre->is_finished) {
                __coprthr_switch(&fibre->scheduler, fibre->stack);
                running -= fibre->is_finished;
            }
        }
}

/* Every loop in which a kernel may be waiting calls this. */
void __coprthr_pause(void)
{
    relax();
    if (job->fibre)
        __coprthr_switch(&job->fibre->stack, job->fibre->scheduler);
}

/* Rows of work-groups are cut into turns, which go to the cores in rotation. */
void __coprthr_main(void)
{
    const uint32_t *counts = &job->launch[LAUNCH_GROUP_COUNTS];
    uint32_t owner = 0, fibres = 0;
    for (uint32_t z = 0; z < counts[2]; z++)
        for (uint32_t y = 0; y < counts[1]; y++)
            for (uint32_t left = counts[0]; left > 0;) {
                uint32_t count = left < job->groups_per_turn ? left : job->groups_per_turn;
                struct group_row row = {{counts[0] - left, y, z}, count};
                if (owner == job->thread && job->fibre_bytes)
                    make_fibre(fibre_at(fibres++), &row);
                else if (owner == job->thread)
                    job->kernel(job->args, job->launch, &row, job->scratch);
                owner = owner + 1 == job->threads ? 0 : owner + 1;
                left -= count;
            }
    run_fibres(fibres);
}
