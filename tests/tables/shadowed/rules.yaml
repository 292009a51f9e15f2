# The first rule takes all that the second would.
format: 2
target: shadowed
opcodes:
  G_XOR:
    - legalIf(isScalar(0))
    - lowerFor(s64)
    - unsupported("this machine is too small")
  G_TRUNC, G_ANYEXT, G_MERGE_VALUES, G_UNMERGE_VALUES, G_BUILD_VECTOR, G_BITCAST, G_CONSTANT, G_IMPLICIT_DEF:
    - legal()
