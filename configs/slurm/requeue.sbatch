#!/usr/bin/env bash
# sbatch requeue.sbatch JOB.toml
# Two minutes before its time limit the job saves its work and queues itself again. It also survives pre-emption.
#SBATCH --job-name=metavox
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append

metavox run "$@" --resume &
run=$!
trap 'kill -TERM $run; wait $run || scontrol requeue "$SLURM_JOB_ID"; exit' USR1
wait $run
