# constant, linear or cosine. A schedule of your own needs only a _target_ and its arguments.
shape: constant
_target_: twenty48.networks.schedules.${.shape}
# The rate at the end, as a share of the first.
end: 1.0
