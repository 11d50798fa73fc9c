name: wandb
# null: WANDB_PROJECT, or else twenty48.
project: null
# null: WANDB_ENTITY, or else your default.
entity: null
# auto: online if you are logged in, else offline.
mode: auto
# true: upload each finished model too.
weights: false
