format: 2
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    if bits(0) > 1000:
      stackObjet(4, 4)
    %dst = %x
