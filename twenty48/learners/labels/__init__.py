"""A dataset of labelled boards as a learner."""
