# One Slurm job a run. For a GPU, add hydra.launcher.gpus_per_node=1.
defaults:
  - submitit_slurm

name: twenty48
partition: null
cpus_per_task: 2
mem_gb: 8
timeout_min: 240
# A run that times out is requeued, and continues from its checkpoint, this many times.
max_num_timeout: 100
# The warning before a time-out, in which the run saves.
signal_delay_s: 60
additional_parameters:
  requeue: true
