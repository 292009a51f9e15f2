format: 2
opcodes:
  G_BSWAP:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    %dst = %x
