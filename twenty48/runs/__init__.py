"""One run's life: its folder, checkpoints and trackers."""
