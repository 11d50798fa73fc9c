# What reports show of PPO's runs. docs/reports.md lists the keys.
metrics:
  explained_variance:
    {key: train/explained_variance, title: Explained variance, better: higher, format: .2f, floor: -1}
  value_loss: {key: train/value_loss, title: Value loss, chart: log}
  entropy: {key: train/entropy, title: Entropy in nats}
  # With one gradient step for each rollout, KL is measured before the policy has moved.
  kl: {key: train/approx_kl, title: KL of an update, chart: log, noise: 1e-7}
  critic_gradient: {key: train/critic_grad_norm, title: Norm of the critic's gradient, chart: log}
  actor_gradient: {key: train/actor_grad_norm, title: Norm of the actor's gradient, chart: log}
  learning_rate: {key: train/learning_rate, title: Learning rate}

columns: [value_loss, explained_variance]

figures:
  critic:
    title: Critic and policy
    caption: >-
      Explained variance can be compared between arms. Value loss is in each arm's own reward units.
      An arm that takes one gradient step for each rollout has no KL to show.
    metrics: [explained_variance, value_loss, entropy, kl, critic_gradient, actor_gradient]

diagnoses:
  the critic explains nothing:
    metric: explained_variance
    rule: below
    threshold: 0.1
    after_steps: 50_000
    after_share: 0.1
    advice: Try vecnormalize=on or a smaller reward_scale; if rewards are scaled, a lower ppo.learning_rate.
  entropy has collapsed:
    metric: entropy
    rule: below
    threshold: 0.1
    advice: The policy hardly explores. Try a higher ppo.ent_coef or a lower ppo.learning_rate.
  KL is running away:
    metric: kl
    rule: above
    threshold: 0.1
    advice: About 0.01 is usual. Try a lower ppo.learning_rate or fewer ppo.n_epochs.
  the schedule ran out early:
    metric: learning_rate
    rule: decays_early
    threshold: 0.05
    advice: Try a schedule that ends higher, such as schedule.end=0.2, or more steps.
