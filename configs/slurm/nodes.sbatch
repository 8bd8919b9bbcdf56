#!/usr/bin/env bash
# sbatch nodes.sbatch JOB.toml
# A rank for each GPU. Where Slurm has no PMIx (see `srun --mpi=list`), use mpirun in place of srun.
#SBATCH --job-name=metavox
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=8
#SBATCH --mem=128G
#SBATCH --time=1:00:00

exec srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" metavox run "$@" --resume
