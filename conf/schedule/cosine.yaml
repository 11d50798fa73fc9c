shape: cosine
# The rate at the end, as a share of ppo.learning_rate.
end: 0.0
