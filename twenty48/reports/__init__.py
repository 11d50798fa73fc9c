"""Statistics, tables and figures over run folders."""
