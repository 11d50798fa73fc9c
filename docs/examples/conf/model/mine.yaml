# For `model=mine` in PPO and DQN.
_target_: my_ideas.Net
width: 64
