_target_: twenty48.networks.transformer.BoardTransformer
width: 32
blocks: 2
heads: 2
mlp_ratio: 4
move_features: true
