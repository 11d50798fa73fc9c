defaults: [_self_, {hydra: quiet}]

# The folder whose runs are shown.
output_dir: outputs
