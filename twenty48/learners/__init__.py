"""What can be trained. Each learner has its settings beside it."""
