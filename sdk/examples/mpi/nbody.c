/* Moves bodies under gravity on the devices of several machines. Each MPI rank moves its share of
 * the bodies, and after every step the ranks exchange positions. Rank 0 checks them on the host.
 *
 *   mpicc nbody.c $(pkg-config --cflags --libs stdcl) -lm -o nbody && mpirun -n 4 ./nbody
 *
 * Run it in the folder that holds nbody.cl. nbody.slurm does so on a cluster. */
#include <math.h>
#include <mpi.h>
#include <stdcl.h>

enum { BODIES = 1000, STEPS = 10 };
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
            for (int axis = 0; axis < 3; axis++)
                host_velocity[i][axis] += DT * d[axis] / (BODIES * squared * sqrt(squared));
        }
    }
    for (int i = 0; i < BODIES; i++)
        for (int axis = 0; axis < 3; axis++)
            host_position[i][axis] += DT * host_velocity[i][axis];
}

static int count_right(const cl_float4* position)
{
    int right = 0;
    for (int i = 0; i < STEPS; i++)
        host_step();
    for (int i = 0; i < BODIES; i++) {
        double error = 0.0;
        for (int axis = 0; axis < 3; axis++)
            error += fabs(position[i].s[axis] - host_position[i][axis]);
        right += error < 1e-5;
    }
    return right;
}

/* One rank that stopped alone would leave the others waiting for it. */
static void require(int holds, const char* what)
{
    if (!holds) {
        fprintf(stderr, "nbody: %s\n", what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char** argv)
{
    int rank, ranks, rank_on_node;
    MPI_Comm node;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);

    /* The ranks of a node take its devices in turn. If the scheduler shows each only one, that is 0. */
    CLCONTEXT* cp = stdgpu ? stdgpu : stddev;
    require(cp != NULL, "no OpenCL device was found");
    unsigned device = (unsigned)(rank_on_node % clgetndev(cp));

    /* Shares are equal, so the last ones may end in bodies that have no mass. */
    int share = (BODIES + ranks - 1) / ranks, first = rank * share, bodies = BODIES;
    size_t share_bytes = share * sizeof(cl_float4);
    cl_kernel step = clsym(cp, clopen(cp, "nbody.cl", CLLD_NOW), "nbody_share", CLLD_NOW);
    cl_float4* position = clmalloc(cp, ranks * share_bytes, 0);
    cl_float4* moved = clmalloc(cp, share_bytes, 0);
    cl_float4* velocity = clmalloc(cp, share_bytes, 0);
    require(step && position && moved && velocity, "the device could not be set up");

    memset(position, 0, ranks * share_bytes);
    memset(velocity, 0, share_bytes);
    for (int i = 0; rank == 0 && i < BODIES; i++) {
        for (int axis = 0; axis < 3; axis++)
            host_position[i][axis] = position[i].s[axis] = (float)rand() / (float)RAND_MAX - 0.5f;
        position[i].w = 1.0f / BODIES;
    }
    MPI_Bcast(position, 4 * BODIES, MPI_FLOAT, 0, MPI_COMM_WORLD);
    clmsync(cp, device, velocity, CL_MEM_DEVICE | CL_EVENT_NOWAIT);

    clndrange_t range = clndrange_init1d(0, share, 0);
    for (int i = 0; i < STEPS; i++) {
        clmsync(cp, device, position, CL_MEM_DEVICE | CL_EVENT_NOWAIT);
        clforka(cp, device, step, &range, CL_EVENT_NOWAIT, DT, SOFTENING, bodies, first, position, moved,
                velocity);
        clmsync(cp, device, moved, CL_MEM_HOST | CL_EVENT_NOWAIT);
        clwait(cp, device, CL_ALL_EVENT);
        MPI_Allgather(moved, 4 * share, MPI_FLOAT, position, 4 * share, MPI_FLOAT, MPI_COMM_WORLD);
    }

    int right = rank == 0 ? count_right(position) : BODIES;
    if (rank == 0) {
        printf("Moved %d bodies for %d steps on %d ranks.\n", BODIES, STEPS, ranks);
        printf("%d of %d positions are right.\n", right, BODIES);
    }
    clfree(position);
    clfree(moved);
    clfree(velocity);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return right == BODIES ? 0 : 1;
}
