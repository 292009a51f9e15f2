# What the mode rules out. These rules come before all others.
opcodes:
  G_CONSTANT, G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR, G_ICMP, G_SELECT, G_LOAD, G_STORE, G_PTR_ADD:
    - unsupportedIf(mips16 or micromips or gp64, "LLVM's selector has only MIPS32") or refuseMisalignedAtomic
