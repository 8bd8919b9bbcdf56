#!/usr/bin/env bash
# sbatch one-gpu.sbatch JOB.toml
# With --gres=gpu:4, permutations and terms use all four. If the job is killed, submit it again.
#SBATCH --job-name=metavox
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=1:00:00

exec metavox run "$@" --resume
