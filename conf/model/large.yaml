# Twice the published widths.
defaults:
  - published
  - _self_

channels: ${scaled:256,${scale.ppo.width}}
features: ${scaled:512,${scale.ppo.width}}
actor: ["${scaled:256,${scale.ppo.width}}", "${scaled:256,${scale.ppo.width}}"]
critic: ["${scaled:512,${scale.ppo.width}}", "${scaled:512,${scale.ppo.width}}"]
