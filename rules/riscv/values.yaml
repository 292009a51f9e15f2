# The types that registers hold, and the instructions that only make or move values.
define:
  signExtended(value, width): ((value + (1 << (width - 1))) & ones(width)) - (1 << (width - 1))
  # On RV32 a double in a float register is the one value wider than a word.
  isDoubleOnRv32(t): d and not 64bit and type(t) == s64
  # A phi, a select or a load is put there if another instruction wants a float of it.
  mayBeInFloatRegister(x): >-
    definedBy(x) == COPY and not isRegister(operandOf(x, 0)) and matches(spelling(operandOf(x, 0)), "$f*") or
    definedBy(x) in [G_PHI, G_SELECT, G_LOAD, G_FCONSTANT, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS,
                     G_FCANONICALIZE, G_FCOPYSIGN, G_FMINNUM, G_FMAXNUM, G_FMINIMUMNUM, G_FMAXIMUMNUM, G_FMINIMUM,
                     G_FMAXIMUM, G_FCEIL, G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND,
                     G_INTRINSIC_ROUNDEVEN, G_FPEXT, G_FPTRUNC, G_SITOFP, G_UITOFP]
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

  G_STORE:
    - expandIf(f and isAligned and type(0) in [s32, word] and memBits < bits(0), storeFromIntegerRegister)
  G_LOAD, G_STORE:
    - legalIf(isAligned and type(0) in [s16, s32, word] and memBits in [8, 16, 32, 64] and memBits <= bits(0))
    - legalIf(isAligned and (type(0) == p0 or isDoubleOnRv32(0)) and memBits == bits(0))
  G_SEXTLOAD, G_ZEXTLOAD:
    - legalIf(isAligned and type(0) == word and memBits in [8, 16, 32] and memBits < registerBits)

expansions:
  # Selection cannot store a part of a float register.
  storeFromIntegerRegister: |
    G_STORE %value, %address
    =>
    if not mayBeInFloatRegister(%value):
      decline
    %moved:type(0)@gpr = COPY %value
    G_STORE %moved, %address :: mem
