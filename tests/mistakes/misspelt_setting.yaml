format: 2
extends: [generic]
define:
  registerBitz: 16
