"""Expectimax, and the values that need no training."""
