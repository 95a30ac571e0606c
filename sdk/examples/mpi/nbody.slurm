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

srun --cpus-per-task="$cpus" --kill-on-bad-exit ./nbody
