format: 2
extends: [generic]
define:
  replace registerBits: s16
