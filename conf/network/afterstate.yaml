# One MLP gives each legal move a logit and a value from its afterstate.
_target_: twenty48.networks.afterstate.AfterstateNetwork
hidden: [256, 128, 64]
# Turn each afterstate to one of its 8 orientations first, so that all 8 share what is learnt.
canonical: true
# Add to each move's outputs what is learnt for the size of its merges.
gains: true
# Add to the value a level that is learnt for each sum of tiles.
levels: true
# Show the network boards with this tile downgraded, so that late play shares what is learnt earlier.
downgrade_from: null
