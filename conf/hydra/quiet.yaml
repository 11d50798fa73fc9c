# Hydra keeps no folders or logs of its own: the run folder is the record.
output_subdir: null
job:
  chdir: false
sweep:
  dir: ${oc.select:output_dir,outputs}/.launcher
  subdir: ""
help:
  footer: Docs are in README.md and docs/. `--cfg job --resolve` shows the config that a command line gives.
