# The expansion forgets the carries.
format: 2
target: unsound
opcodes:
  G_ADD:
    - expandFor(addWithoutCarries, s32)
    - unsupported("this machine is too small")
  G_XOR:
    - legal()
  G_TRUNC, G_ANYEXT, G_MERGE_VALUES, G_UNMERGE_VALUES, G_BUILD_VECTOR, G_BITCAST, G_CONSTANT, G_IMPLICIT_DEF:
    - legal()
expansions:
  addWithoutCarries: |
    %sum = G_ADD %a, %b
    =>
    %sum = G_XOR %a, %b
