format: 2
opcodes:
  G_ADD:
    - legalIf(hasFlag("nsw"))
