format: 2
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    if bits(0) > 1000:
      %x = G_ADD(%x, 1) if hasFlag("nzw") else %x
    %dst = %x
