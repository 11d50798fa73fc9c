# @package teacher
# Eight 6-tuples: stronger in the end, at half the speed and twice the memory.
tuples: ["012456", "456789", "012345", "234569", "01259a", "345678", "134567", "01489a"]
