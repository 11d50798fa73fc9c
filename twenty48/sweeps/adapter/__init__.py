"""All that knows Hydra, through its public interfaces."""
