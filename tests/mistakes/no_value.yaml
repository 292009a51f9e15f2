format: 2
opcodes:
  G_ABS:
    - expand(nothingAtAll)
expansions:
  nothingAtAll: return
