defaults: [_self_, {hydra: quiet}]

# A folder, or a list such as [a,b]. The runs and reports at or below it that were made with tracker=wandb are sent.
runs: outputs
# Where to send those that no server has taken yet. null: as in training.
project: null
entity: null
