format: 2
extends: [generic]
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    if bits(0) > 1000:
      callLibrary("f", [Argument(%x, "flaot")])
    %dst = %x
