# @package _global_
budget: quick
