"""Solving an endgame table as a learner."""
