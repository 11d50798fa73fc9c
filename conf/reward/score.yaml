# The points that the move scores, with no shaping.
score: 1.0
