# Adam in the eigenbasis of each matrix's gradient covariances.
defaults:
  - adam
  - _self_

name: soap
