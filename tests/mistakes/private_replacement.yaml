format: 2
extends: [generic]
expansions:
  replace countOnes: keep
