format: 2
opcodes:
  G_ADD:
    - legalIf(bits(0) == s32)
