format: 2
opcodes:
  G_STORE:
    - expand(rewrite)
expansions:
  rewrite: |
    G_STORE %x, %address
    =>
    G_STORE %x, %address :: mem
    if bits(0) > 32:
      decline
