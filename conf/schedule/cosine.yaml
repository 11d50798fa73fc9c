_target_: twenty48.networks.schedules.cosine
# The rate at the end, as a share of the first.
end: 0.0
