"""Rules, symmetries and features of 2048, in NumPy and Numba only."""
