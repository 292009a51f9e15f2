format: 2
opcodes:
  G_TRAP:
    - expand(stop)
expansions:
  stop: |
    G_TRAP
    =>
    ("HALT")
