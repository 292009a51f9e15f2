format: 2
define:
  a: b
  b: a
