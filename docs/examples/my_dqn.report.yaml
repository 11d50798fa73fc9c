# What reports show of the learner in my_dqn.py. Editing this file trains nothing again.
metrics:
  td_loss: {key: train/loss, title: TD loss, better: lower, chart: log}
  action_value: {key: train/action_value, title: Mean action value}

columns: [td_loss, action_value]

figures:
  dqn:
    title: Q-learning
    caption: Both are measured on minibatches from the replay buffer.
    metrics: [td_loss, action_value]

diagnoses:
  action values are diverging:
    metric: action_value
    rule: above
    threshold: 100
    advice: Try a lower dqn.learning_rate or dqn.tau.
