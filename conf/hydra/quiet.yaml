# Hydra keeps no folders or logs of its own: the run folder is the record.
output_subdir: null
job:
  chdir: false
run:
  dir: ${oc.select:output_dir,outputs}/.launcher
sweep:
  dir: ${oc.select:output_dir,outputs}/.launcher
  subdir: ""
