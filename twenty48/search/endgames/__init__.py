"""Exact chances of building a goal tile in the cells that the large tiles leave free."""
