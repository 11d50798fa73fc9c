# @package _global_
# Run D with our own network.
defaults:
  - runD
  - override /network: mine
