# What is legal from LLVM 23 on.
opcodes:
  G_CTLS:
    - legalFor([s32, s32], [s64, s64])
    - legalIf(isNeonInteger(0) and type(0) == type(1) and elementBits(0) == 32)
  G_CLMUL:
    - legalIf(isNeon(0) and elementBits(0) == 8)
  G_EXTRACT_SUBVECTOR:
    - legalIf(isNeon(0) and isNeon(1) and bits(0) < bits(1) and immediate in [0, lanes(0)]) when llvmRelease >= 23 and hasNeon
