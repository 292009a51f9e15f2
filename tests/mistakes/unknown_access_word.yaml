format: 2
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    if bits(0) > 1000:
      G_STORE %x, const(p0, 0) :: access("volatil store", s32, 4, 0)
    %dst = %x
