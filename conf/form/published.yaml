# @package _global_
# The arm as its file has it.
form: null
