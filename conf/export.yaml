defaults: [_self_, {hydra: quiet}]

# A run folder, or a shipped network: student or ppo.
agent: ???
# The file to write. Its input is `boards`, uint8 [N, rows, columns], and its outputs are `logits` [N, 4] and `move` [N].
out: ???
# Modules that a stored model may have us import.
trusted: []
