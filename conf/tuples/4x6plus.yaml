# @package teacher
# 4x6 with the lines and squares that it contains, which generalise and so learn far sooner.
tuples: ["012345", "456789", "012456", "45689a", "0123", "4567", "0145", "1256", "569a"]
