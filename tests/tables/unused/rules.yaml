# Nothing uses the definition.
format: 2
target: unused
opcodes:
  G_XOR:
    - legal()
define:
  isWide: bits(0) > 32
