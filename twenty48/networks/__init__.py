"""Torch modules, optimisers and schedules, for all learners."""
