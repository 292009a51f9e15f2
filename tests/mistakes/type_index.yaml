format: 2
opcodes:
  G_ADD:
    - legalIf(bits(1) == 32)
