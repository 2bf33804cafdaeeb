#!/bin/bash
# A sweep as a Slurm job array, with one shard for each task:
#
#   sbatch --array=1-16 docs/sweep.sbatch FOLDER SCENARIO --vary policy.queue --seeds 32
#
# `trainyard` must be on the PATH, and FOLDER on a file system that the nodes share. After a time
# limit or a failure, submit the same line again: no finished run is repeated.

#SBATCH --job-name=trainyard-sweep
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --requeue

set -euo pipefail

folder=${1:?give a folder for the results, and then the arguments of trainyard sweep}
shift
shards=${SLURM_ARRAY_TASK_COUNT:?submit this with sbatch --array=1-N}
if ((SLURM_ARRAY_TASK_MIN != 1 || SLURM_ARRAY_TASK_MAX != shards)); then
  echo "error: submit the whole array, as in --array=1-16. Finished shards end at once." >&2
  exit 2
fi

mkdir -p -- "$folder"
name=$(printf '%s/%04d-of-%04d' "$folder" "$SLURM_ARRAY_TASK_ID" "$shards")
trainyard sweep "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
  --threads "$SLURM_CPUS_PER_TASK" --journal "$name.jsonl" >"$name.partial"
# Only a whole shard gets the name .csv.
mv -- "$name.partial" "$name.csv"
