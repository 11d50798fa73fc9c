"""N-tuple tables and expectimax search."""
