_target_: twenty48.networks.transformer.BoardTransformer
width: 128
blocks: 4
heads: 4
mlp_ratio: 4
move_features: true
