# The two rules undo each other.
format: 2
target: cycle
opcodes:
  G_XOR:
    - legalFor(s8)
    - widenScalarIf(type(0) == s32, changeTo(0, s64))
    - narrowScalarIf(type(0) == s64, changeTo(0, s32))
    - unsupported("this machine is too small")
  G_TRUNC, G_ANYEXT, G_MERGE_VALUES, G_UNMERGE_VALUES, G_BUILD_VECTOR, G_BITCAST, G_CONSTANT, G_IMPLICIT_DEF:
    - legal()
