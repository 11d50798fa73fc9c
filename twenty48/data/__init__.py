"""Datasets of boards that a teacher has labelled."""
