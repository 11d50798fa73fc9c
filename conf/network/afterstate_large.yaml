kind: afterstate
widths: [512, 256, 64]
