format: 2
records:
  Part: [value register, offset int]
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    if bits(0) > 1000:
      let n = Part(%x, 0).ofset
    %dst = %x
