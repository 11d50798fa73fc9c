defaults:
  - constant
  - _self_

shape: linear
end: 0.0
