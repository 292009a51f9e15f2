format: 2
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    if bits(0) > 32:
      %dst = G_ADD %x, %x
