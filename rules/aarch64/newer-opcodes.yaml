# What is legal from LLVM 23 on.
opcodes:
  G_CTLS:
    - legalFor([s32, s32], [s64, s64])
  G_EXTRACT_SUBVECTOR:
    - legalIf(isNeon(0) and isNeon(1) and immediate in [0, lanes(0)]) when llvmRelease >= 23 and hasNeon
