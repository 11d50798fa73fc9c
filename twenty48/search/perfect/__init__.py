"""Perfect play on boards of at most nine cells."""
