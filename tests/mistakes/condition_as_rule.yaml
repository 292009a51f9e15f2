format: 2
opcodes:
  G_ADD:
    - bits(0) == 32
