format: 2
hooks:
  doubled(value register): register
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    if bits(0) > 1000:
      %x = doubled(s32)
    %dst = %x
