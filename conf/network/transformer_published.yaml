_target_: twenty48.networks.transformer.BoardTransformer
width: 384
blocks: 8
heads: 12
mlp_ratio: 4
move_features: true
published: true
