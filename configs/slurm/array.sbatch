#!/usr/bin/env bash
# id=$(sbatch --parsable array.sbatch JOB.toml 8)
# sbatch --dependency=afterok:$id merge.sbatch THE_JOBS_OUTPUT RESULT
# The number of shards is given by itself, so that --array=3,5 can run only those again.
#SBATCH --job-name=metavox-shard
#SBATCH --array=1-8
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=1:00:00

exec metavox run "$1" --shard "$SLURM_ARRAY_TASK_ID/${2:?give the number of shards}"
