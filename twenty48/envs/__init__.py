"""Gymnasium and SB3 environments, and reward terms."""
