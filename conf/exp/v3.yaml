# @package _global_
# The last published version, whose settings are the defaults of learner/ppo.yaml.
steps: ${scaled:10_000_000,${scale.ppo.steps}}
