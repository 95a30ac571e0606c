/* Prints how many ranks got no device, one device and more. With an argument, a rank that has a
 * device is killed instead. */
#include <mpi.h>
#include <signal.h>
#include <stdcl.h>

int main(int argc, char** argv)
{
    int mine[3] = {0, 0, 0}, all[3], rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    mine[clgetndev(stdcpu) < 2 ? clgetndev(stdcpu) : 2] = 1;
    MPI_Allreduce(mine, all, 3, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (argc > 1 && stdcpu)
        raise(SIGKILL);
    if (argc == 1 && rank == 0)
        printf("%d %d %d\n", all[0], all[1], all[2]);
    return MPI_Finalize();
}
