defaults:
  - constant
  - _self_

shape: cosine
end: 0.0
