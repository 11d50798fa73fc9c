# @package teacher
# Lines and squares alone: 1.3 MB.
tuples: ["0123", "4567", "0145", "1256", "569a"]
