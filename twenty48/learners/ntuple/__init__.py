"""An n-tuple network, learned by temporal differences: the teacher."""
