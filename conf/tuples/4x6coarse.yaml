# @package teacher
# 4x6, and each again with the tiles up to 32 read alike, which learns where large tiles belong far sooner.
tuples: ["012345", "456789", "012456", "45689a", "012345/32", "456789/32", "012456/32", "45689a/32"]
