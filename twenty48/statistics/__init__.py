"""Statistics over training seeds, as functions from arrays to arrays."""
