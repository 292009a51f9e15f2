format: 2
opcodes:
  G_ADD:
    - legalIf(isScalar(0, 1))
