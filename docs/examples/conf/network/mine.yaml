# For `network=mine` in distillation.
_target_: my_ideas.Net
width: 64
