# @package _global_
study:
  name: longest_ablation
  baseline: best_longest
  question: Which of late starts, levels and SOAP matter to the longest arm?
  margin: 0.15

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +exp: best_longest,longest_no_late_starts,longest_no_levels,longest_adam
      seed: 0,1,2
