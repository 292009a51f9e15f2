# Nothing is said about any other type.
format: 2
target: gap
opcodes:
  G_XOR:
    - legalFor(s32)
  G_TRUNC, G_ANYEXT, G_MERGE_VALUES, G_UNMERGE_VALUES, G_BUILD_VECTOR, G_BITCAST, G_CONSTANT, G_IMPLICIT_DEF:
    - legal()
