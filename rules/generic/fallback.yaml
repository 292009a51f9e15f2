# The rules that follow every target's own. They bring any integer operation, at any width and shape, down to single
# words, and lower it there. A target then needs only to say what it has, and where it knows better.
define:
  export wholeWords(i): widenScalarToNextMultipleOf(i, registerBits)
  export inWords(i): wholeWords(i) or maxScalar(i, word)
  export asInteger(i): bitcastIf(hasPointers(i), changeTo(i, withElement(i, scalar(elementBits(i)))))
  export asScalar(i): bitcastIf(not isScalar(i) and not isScalable(i), changeTo(i, scalar(bits(i))))
  export hasSmallLanes(i): isFixedVector(i) and elementBits(i) < registerBits

opcodes:
  G_AND, G_OR, G_XOR, G_FREEZE, G_CONSTANT_FOLD_BARRIER:
    - expandIf(hasSmallLanes(0), onPackedLanes)
  G_SELECT:
    - expandIf(hasSmallLanes(0) and not isVector(1), onPackedLanes)

  ? G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR, G_SEXT_INREG, G_UADDO, G_USUBO, G_SADDO, G_SSUBO,
    G_UADDE, G_USUBE, G_SADDE, G_SSUBE, G_UMULO, G_SMULO, G_UMULH, G_SMULH, G_UDIV, G_SDIV, G_UREM, G_SREM, G_UDIVREM,
    G_SDIVREM, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABS, G_ABDS, G_ABDU, G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT,
    G_USHLSAT, G_SSHLSAT, G_UAVGFLOOR, G_UAVGCEIL, G_SAVGFLOOR, G_SAVGCEIL, G_ROTL, G_ROTR, G_FSHL, G_FSHR, G_SBFX,
    G_UBFX, G_BSWAP, G_BITREVERSE, G_CTLZ, G_CTLZ_ZERO_UNDEF, G_CTTZ, G_CTTZ_ZERO_UNDEF, G_CTPOP, G_ICMP, G_SCMP, G_UCMP,
    G_SELECT, G_PHI, G_FREEZE, G_CONSTANT_FOLD_BARRIER, G_PTR_ADD, G_PTRMASK, G_PTRTOINT, G_INTTOPTR, G_TRUNC_SSAT_S,
    G_TRUNC_SSAT_U, G_TRUNC_USAT_U, G_SMULFIX, G_UMULFIX, G_SMULFIXSAT, G_UMULFIXSAT, G_SDIVFIX, G_UDIVFIX,
    G_SDIVFIXSAT, G_UDIVFIXSAT
  : - scalarize(0)

  G_SELECT:
    - clampScalar(1, conditionType, conditionType)
  G_SHL, G_LSHR, G_ASHR:
    - expandIf(isScalar(0) and bits(0) > registerBits, shiftByMovingBits)

  G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR, G_SELECT, G_PHI, G_FREEZE, G_CONSTANT_FOLD_BARRIER:
    - asInteger(0)
    - inWords(0)

  G_SHL, G_LSHR, G_ASHR:
    - clampScalar(1, word, word)

  G_BRCOND:
    - clampScalar(0, conditionType, conditionType)

  G_ICMP:
    - clampScalar(0, conditionType, conditionType)
    - asInteger(1)
    - inWords(1)

  G_SEXT_INREG, G_UADDO, G_USUBO, G_SADDO, G_SSUBO, G_UADDE, G_USUBE, G_SADDE, G_SSUBE, G_UMULH, G_BSWAP, G_BITREVERSE:
    - inWords(0)
    - lower()

  G_CTLZ, G_CTLZ_ZERO_UNDEF, G_CTTZ, G_CTTZ_ZERO_UNDEF, G_CTPOP:
    - inWords(1)
    - clampScalar(0, word, word)
    - lower()

  ? G_UMULO, G_SMULO, G_SMULH, G_UDIV, G_SDIV, G_UREM, G_SREM, G_UDIVREM, G_SDIVREM, G_SMIN, G_SMAX, G_UMIN, G_UMAX,
    G_ABS, G_ABDS, G_ABDU, G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT, G_USHLSAT, G_SSHLSAT, G_UAVGFLOOR, G_UAVGCEIL,
    G_SAVGFLOOR, G_SAVGCEIL, G_SBFX, G_UBFX
  : - wholeWords(0)
    - lower()

  ? G_ROTL, G_ROTR, G_FSHL, G_FSHR, G_SCMP, G_UCMP, G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U, G_SMULFIX,
    G_UMULFIX, G_SMULFIXSAT, G_UMULFIXSAT, G_SDIVFIX, G_UDIVFIX, G_SDIVFIXSAT, G_UDIVFIXSAT
  : - lower()

  G_PTR_ADD, G_PTRMASK, G_INTTOPTR:
    - scalarSameSizeAs(1, 0)
  G_PTR_ADD, G_PTRMASK:
    - lower()
  G_PTRTOINT:
    - scalarSameSizeAs(0, 1)

  G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD:
    - asScalar(0)
    - minScalar(0, word)
    - maxScalar(0, word)
    - lower()

  ? G_CONSTANT, G_IMPLICIT_DEF, G_TRUNC, G_ANYEXT, G_ZEXT, G_SEXT, G_BITCAST, G_MERGE_VALUES, G_UNMERGE_VALUES,
    G_BUILD_VECTOR, G_BUILD_VECTOR_TRUNC, G_CONCAT_VECTORS, G_EXTRACT, G_INSERT, G_EXTRACT_VECTOR_ELT,
    G_INSERT_VECTOR_ELT, G_EXTRACT_SUBVECTOR, G_INSERT_SUBVECTOR, G_SHUFFLE_VECTOR, G_VECTOR_COMPRESS, G_VECREDUCE_ADD,
    G_VECREDUCE_MUL, G_VECREDUCE_AND, G_VECREDUCE_OR, G_VECREDUCE_XOR, G_VECREDUCE_SMAX, G_VECREDUCE_SMIN,
    G_VECREDUCE_UMAX, G_VECREDUCE_UMIN, G_VECREDUCE_FADD, G_VECREDUCE_FMUL, G_VECREDUCE_FMAX, G_VECREDUCE_FMIN,
    G_VECREDUCE_FMAXIMUM, G_VECREDUCE_FMINIMUM, G_VECREDUCE_SEQ_FADD, G_VECREDUCE_SEQ_FMUL, G_INDEXED_LOAD,
    G_INDEXED_SEXTLOAD, G_INDEXED_ZEXTLOAD, G_INDEXED_STORE, G_MEMCPY, G_MEMCPY_INLINE, G_MEMMOVE, G_MEMSET, G_BZERO
  : - lower()

  G_BR:
    - legal()
