# @package _global_
defaults:
  - override /budget: quick

study:
  name: v1_to_v2
  question: Which of V2's four changes made it worse than V1?
  margin: 0.15
  max_seeds: 6

# Run C is V2 at 3M steps. With the first value of each factor it is V1.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: runC
      reward: v1,v2
      ppo.ent_coef: 0,0.01
      schedule: constant,v2
      network: narrow_v1,narrow
      form: narrow
      seed: 0,1
