format: 2
extends: [generic]
opcodes:
  G_CTPOP:
    - expand(countOnes)
