format: 2
extends: [generic]
opcodes:
  G_ADD:
    - minScalar(s32, 0)
