name: wandb
project: twenty48
entity: null
# auto: online if you are logged in, else offline.
mode: auto
