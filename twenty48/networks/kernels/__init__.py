"""The CPU accelerator of the shipped networks. It computes what their plain torch code does, only faster.

`switch.py` decides when it stands in, and `kernels=false` turns it off.
"""
