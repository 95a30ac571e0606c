#!/bin/sh
# After `make mpi/nbody`, in this folder:   sbatch nbody.slurm
# To give each rank a GPU:                  sbatch --gpus-per-task=1 nbody.slurm
#
#SBATCH --job-name=nbody
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --time=00:05:00
set -eu

# Ranks that share a node's CPUs must not each start a thread for all of them.
cpus=${SLURM_CPUS_PER_TASK:-1}
export COPRTHR_MAX_NUM_ENGINES="$cpus"

# Unless the site has chosen how srun starts MPI's ranks, it starts each as a lone program. Open MPI
# takes pmix; for MPICH, set SLURM_MPI_TYPE=pmi2 before sbatch.
if scontrol show config | grep -Eq '^MpiDefault += (none|\(null\))'; then
    export SLURM_MPI_TYPE="${SLURM_MPI_TYPE:-pmix}"
fi

srun --cpus-per-task="$cpus" --kill-on-bad-exit ./nbody
