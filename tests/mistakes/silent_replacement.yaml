format: 2
extends: [generic]
define:
  registerBits: 16
