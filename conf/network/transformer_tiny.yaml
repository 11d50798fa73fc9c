_target_: twenty48.networks.transformer.BoardTransformer
width: 16
blocks: 1
heads: 2
mlp_ratio: 4
move_features: true
