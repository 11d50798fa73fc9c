"""One module per reward term, found by its name. Each defines `term(transition) -> [N] numbers`."""
