"""MaskablePPO as a learner."""
