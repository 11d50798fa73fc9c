# @package _global_
# Run D in its narrow form, for a study whose other arms have no such form.
defaults:
  - runD
  - override /form: narrow
