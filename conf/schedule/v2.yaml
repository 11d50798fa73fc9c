# As published for V2: from 3e-4 down to 5e-5.
defaults:
  - linear
  - _self_

end: 0.16666666666666666
