# @package _global_
budget: smoke
