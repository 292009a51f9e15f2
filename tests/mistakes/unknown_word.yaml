format: 2
opcodes:
  G_ADD:
    - legalIf(os == "linx")
