# What is left over in other address spaces and on Windows.
opcodes:
  G_BRINDIRECT, G_BRJT, G_JUMP_TABLE, G_BLOCK_ADDR, G_VASTART, G_VAARG:
    - unsupported("LLVM's instruction selector for x86 has nothing that this could become")
