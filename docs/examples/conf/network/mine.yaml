# For `network=mine` in any learner.
_target_: my_ideas.Net
width: 64
