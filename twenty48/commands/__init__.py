"""The command line: its arguments and errors, and the terminal game."""
