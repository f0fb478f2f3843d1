#!/usr/bin/env bash
# Runs every stage under SLURM, and goes on after preemption or the time limit. From the checkout, after `make install`:
#
#   sbatch examples/slurm.sbatch gpu-8 run_dir=/shared/runs/deals
#
#SBATCH --job-name=rootstill
#SBATCH --nodes=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=64
#SBATCH --mem=1000G
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -euo pipefail

# SLURM queues a preempted job again by itself. Before the time limit it only sends USR1, so the job asks for that.
queue_again() {
  kill -TERM "$stage"
  wait "$stage" || true
  scontrol requeue "$SLURM_JOB_ID"
  exit 0
}

# A stage does only the work that is missing, so every start runs the same command.
"${ROOTSTILL:-.venv/bin/rootstill}" run "$@" &
stage=$!
trap queue_again USR1
wait "$stage"
