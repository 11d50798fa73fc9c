# Hydra keeps no folders or logs of its own: the run folder is the record.
output_subdir: null
job:
  chdir: false
sweep:
  dir: ${oc.select:output_dir,outputs}/.launcher
  subdir: ""
