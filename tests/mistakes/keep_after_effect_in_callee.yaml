format: 2
opcodes:
  G_ABS:
    - expand(rewrite)
expansions:
  rewrite: |
    %dst = G_ABS %x
    =>
    trap
    keep
  trap: G_TRAP
