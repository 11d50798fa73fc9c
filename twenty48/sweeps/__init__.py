"""From a command line to finished runs: planning, launching and watching."""
