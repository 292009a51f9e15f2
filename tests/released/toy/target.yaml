format: 1
llvm: 22
target: toy
extends: [generic]

triples:
  toy: []
cpus:
  generic: []
  toy2: [mul]
features:
  mul: []
pointers:
  p0: 16
define:
  registerBits: 16
