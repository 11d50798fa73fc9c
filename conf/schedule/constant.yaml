shape: constant
end: 1.0
