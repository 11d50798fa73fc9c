kind: afterstate
widths: [128, 64, 32]
