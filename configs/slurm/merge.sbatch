#!/usr/bin/env bash
# sbatch merge.sbatch SHARDS RESULT; see array.sbatch.
#SBATCH --job-name=metavox-merge
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=0:30:00

exec metavox merge "$1" -o "$2" --resume
