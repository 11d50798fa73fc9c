kind: afterstate
widths: [256, 128, 64]
