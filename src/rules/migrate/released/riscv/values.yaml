# The types that registers hold, and the instructions that only make or move values.
define:
  signExtended(value, width): ((value + (1 << (width - 1))) & ones(width)) - (1 << (width - 1))
  # On RV32 a double in a float register is the one value wider than a word.
  isDoubleOnRv32(t): d and not 64bit and type(t) == s64
  isAligned: alignBits >= memBits or unaligned-scalar-mem

opcodes:
  G_CONSTANT:
    - expandFor(keepCheapConstant, s64) when 64bit and immediate == 1
    - legalFor(word, p0)

  G_IMPLICIT_DEF, G_CONSTANT_FOLD_BARRIER:
    - legalFor(s32, word, p0)

  G_FREEZE:
    - legalFor(s16, s32, word, p0)

  G_PHI:
    - legalFor(s32, word, p0)

  G_SELECT:
    - legalFor([s32, word], [word, word], [p0, word])
    - legalIf(isDoubleOnRv32(0) and type(1) == word)
    - clampScalar(1, word, word) when type(0) in [s32, p0] or isDoubleOnRv32(0)

  G_BRCOND:
    - legalFor(word)

  G_TRUNC:
    - legalIf(isScalar(0) and bits(1) <= registerBits)

  G_ANYEXT, G_ZEXT, G_SEXT:
    - legalFor([s32, s16], [word, s16], [word, s32])

  G_MERGE_VALUES:
    - legalIf(isDoubleOnRv32(0) and type(1) == s32)
  G_UNMERGE_VALUES:
    - legalIf(isDoubleOnRv32(1) and type(0) == s32)

  G_PTR_ADD, G_PTRMASK, G_INTTOPTR:
    - legalFor([p0, word])
  G_PTRTOINT:
    - legalFor([word, p0])

  G_LOAD, G_STORE:
    - legalIf(isAligned and type(0) in [s16, s32, word] and memBits in [8, 16, 32, 64] and memBits <= bits(0))
    - legalIf(isAligned and (type(0) == p0 or isDoubleOnRv32(0)) and memBits == bits(0))
  G_SEXTLOAD, G_ZEXTLOAD:
    - legalIf(isAligned and type(0) == word and memBits in [8, 16, 32] and memBits < registerBits)
