# @package _global_
budget: full
