kind: afterstate
widths: [64, 32]
