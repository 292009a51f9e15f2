format: 2
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    %dst = half(%x)
  half(%x): |
    if bits(%x) > 32:
      return G_LSHR(%x, 1)
