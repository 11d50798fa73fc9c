# @package teacher
# Four 6-tuples: 0.27 GB a stage, three times that in training.
tuples: ["012345", "456789", "012456", "45689a"]
