# The rule divides by zero for one type.
format: 2
target: mistake
opcodes:
  G_XOR:
    - legalIf(1000 / (bits(0) - 32) != 1000)
    - unsupported("this machine is too small")
