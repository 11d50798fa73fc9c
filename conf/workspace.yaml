defaults: [_self_, {hydra: quiet}]

# A folder, or a list such as [a,b]. Each study that has runs there gets a view.
runs: outputs
# As tracker.entity and tracker.project were in training. null: WANDB_ENTITY and WANDB_PROJECT, or else the defaults.
entity: null
project: null
# true: list the views and their panels, and save nothing. It needs no login.
dry_run: false
