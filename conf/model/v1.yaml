# The published trunk with SB3's default heads.
defaults:
  - published
  - _self_

actor: ["${scaled:64,${scale.ppo.width}}", "${scaled:64,${scale.ppo.width}}"]
critic: ["${scaled:64,${scale.ppo.width}}", "${scaled:64,${scale.ppo.width}}"]
