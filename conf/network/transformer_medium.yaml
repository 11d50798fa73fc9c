_target_: twenty48.networks.transformer.BoardTransformer
width: 64
blocks: 2
heads: 4
mlp_ratio: 4
move_features: true
