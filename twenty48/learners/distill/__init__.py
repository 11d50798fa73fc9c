"""Distillation of a teacher into a network."""
