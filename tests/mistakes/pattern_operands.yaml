format: 2
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x, %y
    =>
    %dst = %x
