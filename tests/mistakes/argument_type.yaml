format: 2
opcodes:
  G_ADD:
    - legalIf(bits("a") == 32)
