format: 2
extends: [generic]
define:
  replace registerBitz: 16
