defaults: [_self_, {hydra: quiet}]

# A folder, or a list such as [a,b]. The runs and reports at or below it that were made with tracker=wandb are sent.
runs: outputs
