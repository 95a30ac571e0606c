/* Moves bodies under gravity on an OpenCL device, and checks them against the host.
 * Shows arguments that persist, local memory, and data that stays on the device between steps.
 *
 *   cc nbody.c $(pkg-config --cflags --libs stdcl) -lm -o nbody && ./nbody
 *
 * Run it in the folder that holds nbody.cl. */
#include <math.h>
#include <stdcl.h>

enum { BODIES = 1024, TILE = 64, STEPS = 10 };
static const float DT = 0.01f, SOFTENING = 0.01f;

static double host_position[BODIES][3], host_velocity[BODIES][3];

static void host_step(void)
{
    for (int i = 0; i < BODIES; i++) {
        for (int j = 0; j < BODIES; j++) {
            double d[3], squared = SOFTENING;
            for (int axis = 0; axis < 3; axis++) {
                d[axis] = host_position[j][axis] - host_position[i][axis];
                squared += d[axis] * d[axis];
            }
            double pull = 1.0 / (BODIES * squared * sqrt(squared));
            for (int axis = 0; axis < 3; axis++)
                host_velocity[i][axis] += DT * pull * d[axis];
        }
    }
    for (int i = 0; i < BODIES; i++)
        for (int axis = 0; axis < 3; axis++)
            host_position[i][axis] += DT * host_velocity[i][axis];
}

int main(void)
{
    CLCONTEXT* cp = stdgpu ? stdgpu : stddev;
    if (!cp) {
        fputs("nbody: no OpenCL device was found\n", stderr);
        return 1;
    }

    cl_kernel step = clsym(cp, clopen(cp, "nbody.cl", CLLD_NOW), "nbody_step", CLLD_NOW);
    cl_float4* position = clmalloc(cp, BODIES * sizeof(cl_float4), 0);
    cl_float4* next = clmalloc(cp, BODIES * sizeof(cl_float4), 0);
    cl_float4* velocity = clmalloc(cp, BODIES * sizeof(cl_float4), 0);
    if (!step || !position || !next || !velocity)
        return 1;

    memset(velocity, 0, BODIES * sizeof(cl_float4));
    for (int i = 0; i < BODIES; i++) {
        for (int axis = 0; axis < 3; axis++)
            host_position[i][axis] = position[i].s[axis] = (float)rand() / (float)RAND_MAX - 0.5f;
        position[i].w = 1.0f / BODIES;
    }
    clmsync(cp, 0, position, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
    clmsync(cp, 0, velocity, CL_MEM_DEVICE | CL_EVENT_NOWAIT);

    clndrange_t range = clndrange_init1d(0, BODIES, TILE);
    clarg_set(cp, step, 0, DT);
    clarg_set(cp, step, 1, SOFTENING);
    clarg_set_global(cp, step, 4, velocity);
    clarg_set_local(cp, step, 5, TILE * sizeof(cl_float4));
    for (int i = 0; i < STEPS; i++) {
        clarg_set_global(cp, step, 2, position);
        clarg_set_global(cp, step, 3, next);
        clfork(cp, 0, step, &range, CL_EVENT_NOWAIT);
        cl_float4* previous = position;
        position = next;
        next = previous;
    }
    clmsync(cp, 0, position, CL_MEM_HOST | CL_EVENT_NOWAIT);
    clflush(cp, 0, 0);

    /* The host does the same steps while the device works. */
    for (int i = 0; i < STEPS; i++)
        host_step();
    clwait(cp, 0, CL_ALL_EVENT);

    int right = 0;
    for (int i = 0; i < BODIES; i++) {
        double error = 0.0;
        for (int axis = 0; axis < 3; axis++)
            error += fabs(position[i].s[axis] - host_position[i][axis]);
        right += error < 1e-5;
    }
    printf("Moved %d bodies for %d steps on platform %s.\n", BODIES, STEPS, cp->platform_name);
    printf("%d of %d positions are right.\n", right, BODIES);

    clfree(position);
    clfree(next);
    clfree(velocity);
    return right == BODIES ? 0 : 1;
}
