format: 2
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    if bits(0) > 1000:
      %x:s32 = G_LOAD const(p0, 0)
    %dst = %x
