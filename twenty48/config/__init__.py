"""The types of the config tree. Values and their comments live in conf/."""
