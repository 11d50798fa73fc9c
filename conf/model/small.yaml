# Half the published widths.
defaults:
  - published
  - _self_

channels: ${scaled:64,${scale.ppo.width}}
features: ${scaled:128,${scale.ppo.width}}
actor: ["${scaled:64,${scale.ppo.width}}", "${scaled:64,${scale.ppo.width}}"]
critic: ["${scaled:128,${scale.ppo.width}}", "${scaled:128,${scale.ppo.width}}"]
