format: 2
extends: [generic]
opcodes:
  G_ADD:
    - without narow
