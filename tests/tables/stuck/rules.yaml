# The rule widens to the type that it starts from.
format: 2
target: stuck
opcodes:
  G_XOR:
    - widenScalarFor(changeTo(0, s32), s32)
    - unsupported("this machine is too small")
  G_TRUNC, G_ANYEXT, G_MERGE_VALUES, G_UNMERGE_VALUES, G_BUILD_VECTOR, G_BITCAST, G_CONSTANT, G_IMPLICIT_DEF:
    - legal()
