# SB3's VecNormalize on rewards only: it divides them by the standard deviation of the discounted return.
enabled: true
# The largest reward after that division.
clip: 10.0
