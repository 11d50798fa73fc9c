defaults:
  - "on"
  - _self_

enabled: false
