# What the mode rules out. These rules come before all others.
opcodes:
  ? G_CONSTANT, G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR, G_ICMP, G_SELECT, G_LOAD, G_STORE, G_PTR_ADD,
    G_ANYEXT, G_ZEXT, G_SEXT, G_CTLZ, G_BRCOND, G_CONSTANT_POOL, G_FRAME_INDEX, G_INTTOPTR, G_PTRTOINT
  : - unsupportedIf(isThumb and not thumb2, "LLVM's selector has no Thumb-1") or refuseMisalignedAtomic
