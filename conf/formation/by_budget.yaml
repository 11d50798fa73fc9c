# @package formation
# The formation that the budget names.
defaults:
  - snake@_global_.scale.formations.snake
  - block@_global_.scale.formations.block

layouts: ${scale.formations.${scale.endgames.formation}.layouts}
images: ${scale.formations.${scale.endgames.formation}.images}
