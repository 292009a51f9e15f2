format: 2
opcodes:
  G_ADD:
    - legalFro(s32)
