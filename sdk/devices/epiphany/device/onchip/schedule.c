/* Runs this core's share of the work-groups. */

#include "layout.h"

void __coprthr_switch(void **from, void *to);
static void leave_group(void);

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

static void run_item(const struct group_row *group)
{
    struct group_row row = {{0}, 1};
    uint32_t *item = team->item, is_in_range = 1;
    for (uint32_t dim = 0; dim < 3; dim++, item++) {
        uint32_t size = item[ITEM_ENQUEUED_SIZE], start = group->first[dim] * size;
        uint32_t left = job->launch[LAUNCH_GLOBAL_SIZES + dim] - start;
        item[ITEM_GROUP_ID] = group->first[dim];
        item[ITEM_LOCAL_SIZE] = left < size ? left : size;
        row.first[dim] = start + item[ITEM_LOCAL_ID];
        is_in_range &= item[ITEM_LOCAL_ID] < left;
    }
    if (is_in_range)
        job->kernel(job->args, job->launch, &row, job->scratch);
}

/* Rows of work-groups are cut into turns, which go to the teams in rotation. */
void __coprthr_main(void)
{
    const uint32_t *counts = &team->item[ITEM_GROUP_COUNT];
    uint32_t owner = 0, fibres = 0;
    for (uint32_t z = 0; z < counts[2]; z++)
        for (uint32_t y = 0; y < counts[1]; y++)
            for (uint32_t left = counts[0]; left > 0;) {
                uint32_t count = left < job->groups_per_turn ? left : job->groups_per_turn;
                struct group_row row = {{counts[0] - left, y, z}, count};
                if (owner == team->number) {
                    if (job->fibre_bytes)
                        make_fibre(fibre_at(fibres++), &row);
                    else if (team->is_spread)
                        run_item(&row);
                    else
                        job->kernel(job->args, job->launch, &row, job->scratch);
                    if (team->meets)
                        leave_group();
                }
                owner = owner + 1 == team->count ? 0 : owner + 1;
                left -= count;
            }
    run_fibres(fibres);
}
