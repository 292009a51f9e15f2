# What NEON's instructions compute, for `gisel run` and `gisel verify`. The legalizer does not read this.
#
# The integer ones are given as the manual gives them: exactly, in lanes that are wide enough, and then cut or clamped.
meanings:
  llvm.aarch64.neon.fmax: meansOnFloats(G_FMAXIMUM)
  llvm.aarch64.neon.fmin: meansOnFloats(G_FMINIMUM)
  llvm.aarch64.neon.fmaxnm: meansOnFloats(G_FMAXNUM)
  llvm.aarch64.neon.fminnm: meansOnFloats(G_FMINNUM)
  llvm.aarch64.neon.abs: meansAbsolute
  llvm.aarch64.neon.sabd: meansExactly("abd", true)
  llvm.aarch64.neon.uabd: meansExactly("abd", false)
  llvm.aarch64.neon.shadd: meansExactly("hadd", true)
  llvm.aarch64.neon.uhadd: meansExactly("hadd", false)
  llvm.aarch64.neon.srhadd: meansExactly("rhadd", true)
  llvm.aarch64.neon.urhadd: meansExactly("rhadd", false)
  llvm.aarch64.neon.smax: meansExactly("max", true)
  llvm.aarch64.neon.umax: meansExactly("max", false)
  llvm.aarch64.neon.smin: meansExactly("min", true)
  llvm.aarch64.neon.umin: meansExactly("min", false)
  llvm.aarch64.neon.sqadd: meansExactly("qadd", true)
  llvm.aarch64.neon.uqadd: meansExactly("qadd", false)
  llvm.aarch64.neon.sqsub: meansExactly("qsub", true)
  llvm.aarch64.neon.uqsub: meansExactly("qsub", false)
  llvm.aarch64.neon.smull, G_SMULL: meansExactly("mull", true)
  llvm.aarch64.neon.umull, G_UMULL: meansExactly("mull", false)
  llvm.aarch64.neon.pmull, llvm.aarch64.neon.pmull64, G_PMULL: meansCarrylessProduct
  llvm.aarch64.neon.saddlp, G_SADDLP: meansPairSums(true)
  llvm.aarch64.neon.uaddlp, G_UADDLP: meansPairSums(false)
  llvm.aarch64.neon.saddlv, G_SADDLV: meansLongSum(true)
  llvm.aarch64.neon.uaddlv, G_UADDLV: meansLongSum(false)
  llvm.aarch64.neon.saddv: meansAcrossLanes(G_VECREDUCE_ADD, true)
  llvm.aarch64.neon.uaddv: meansAcrossLanes(G_VECREDUCE_ADD, false)
  llvm.aarch64.neon.smaxv: meansAcrossLanes(G_VECREDUCE_SMAX, true)
  llvm.aarch64.neon.umaxv: meansAcrossLanes(G_VECREDUCE_UMAX, false)
  llvm.aarch64.neon.sminv: meansAcrossLanes(G_VECREDUCE_SMIN, true)
  llvm.aarch64.neon.uminv: meansAcrossLanes(G_VECREDUCE_UMIN, false)
  llvm.aarch64.neon.sdot, G_SDOT: meansDotProduct(true, true)
  llvm.aarch64.neon.udot, G_UDOT: meansDotProduct(false, false)
  llvm.aarch64.neon.usdot, G_USDOT: meansDotProduct(false, true)
  # Whether the operand is signed, whether the result is, and whether it rounds.
  llvm.aarch64.neon.sqxtn, llvm.aarch64.neon.sqshrn: meansShiftRight(true, true, false)
  llvm.aarch64.neon.sqxtun, llvm.aarch64.neon.sqshrun: meansShiftRight(true, false, false)
  llvm.aarch64.neon.uqxtn, llvm.aarch64.neon.uqshrn: meansShiftRight(false, false, false)
  llvm.aarch64.neon.sqrshrn, G_SRSHR_I: meansShiftRight(true, true, true)
  llvm.aarch64.neon.sqrshrun: meansShiftRight(true, false, true)
  llvm.aarch64.neon.uqrshrn, G_URSHR_I: meansShiftRight(false, false, true)
  G_VASHR: meansShiftRight(true, true, false)
  G_VLSHR: meansShiftRight(false, false, false)
  llvm.aarch64.neon.sqshlu, G_SQSHLU_I: meansUnsignedShiftLeft
  llvm.aarch64.neon.vsli, G_SLI: meansShiftAndInsert(G_SHL)
  llvm.aarch64.neon.vsri, G_SRI: meansShiftAndInsert(G_LSHR)
  G_FPTRUNC_ODD: meansRoundToOdd

expansions:
  # As a signed number with room for any sum or product.
  exactLanes(%x, isSigned): |
    return extended(%x, withElement(%x, scalar(2 * elementBits(%x) + 2)), isSigned)

  exactAmount(amount, t): |
    if not isRegister(amount):
      return const(t, amount)
    return zext(amount, t) if isVector(amount) else splat(t, zext(amount, element(t)))

  saturatedResult(%exact, isSigned): |
    return (G_TRUNC_SSAT_S if isSigned else G_TRUNC_SSAT_U):type(0)(%exact)

  meansOnFloats(operation): |
    %dst = * %a, %b
    =>
    %dst = operation %a, %b

  meansAbsolute: |
    %dst = * %x
    =>
    %dst = G_SELECT G_ICMP(intpred(slt), %x, 0), G_SUB(0, %x), %x

  meansExactly(operation, isSigned): |
    %dst = * %a, %b
    =>
    %a, %b = exactLanes(%a, isSigned), exactLanes(%b, isSigned)
    if operation in ["qadd", "qsub"]:
      return saturatedResult(G_ADD(%a, %b) if operation == "qadd" else G_SUB(%a, %b), isSigned)
    elif operation in ["hadd", "rhadd"]:
      %exact = G_ASHR G_ADD(G_ADD(%a, %b), 1 if operation == "rhadd" else 0), 1
    elif operation in ["max", "min"]:
      %exact = G_SELECT G_ICMP(intpred(sgt) if operation == "max" else intpred(slt), %a, %b), %a, %b
    else:
      %exact = G_ABS(G_SUB(%a, %b)) if operation == "abd" else G_MUL(%a, %b)
    %dst = trunc(%exact, type(0))

  meansCarrylessProduct: |
    %dst = * %a, %b
    =>
    let wide = withElement(%a, scalar(2 * elementBits(%a)))
    %product = const(wide, 0)
    for i in range(0, elementBits(%a)):
      %product = G_XOR %product, G_MUL(zext(%a, wide), G_AND(zext(%b, wide), 1 << i))
    %dst = cast(%product, type(0))

  # Adds each run of neighbouring lanes, into a `t`.
  sumsOfRuns(%x, t): |
    let sums = []
    for %run in split(%x, withLanes(%x, lanes(%x) / lanes(t))):
      let sums = sums + [G_VECREDUCE_ADD:element(t)(%run)]
    return pack(t, sums)

  meansPairSums(isSigned): |
    %dst = * %x
    =>
    %dst = sumsOfRuns(extended(%x, withElement(%x, element(0)), isSigned), type(0))

  # The instruction writes a sum of twice a lane's width and clears the rest. The intrinsic extends that sum.
  meansLongSum(isSigned): |
    %dst = * %x
    =>
    let sum = scalar(2 * elementBits(%x))
    %sum = sumsOfRuns(extended(%x, withElement(%x, sum), isSigned), sum)
    %dst = cast(zext(%sum, scalar(bits(0))), type(0)) if isVector(0) else extended(%sum, type(0), isSigned)

  meansAcrossLanes(reduction, isSigned): |
    %dst = * %x
    =>
    %dst = extended(reduction:element(%x)(%x), type(0), isSigned)

  meansDotProduct(isFirstSigned, isSecondSigned): |
    %dst = * %total, %a, %b
    =>
    let wide = withElement(%a, element(0))
    %dst = G_ADD %total, sumsOfRuns(G_MUL(extended(%a, wide, isFirstSigned), extended(%b, wide, isSecondSigned)), type(0))

  meansShiftRight(isSigned, isResultSigned, rounds): |
    %dst = * %x, amounts...
    =>
    %x = exactLanes(%x, isSigned)
    %amount = exactAmount(amounts[0] if length(amounts) > 0 else 0, type(%x))
    if rounds:
      %x = G_ADD %x, G_LSHR(G_SHL(const(type(%x), 1), %amount), 1)
    %dst = saturatedResult(G_ASHR(%x, %amount), isResultSigned)

  meansUnsignedShiftLeft: |
    %dst = * %x, amount
    =>
    %x = exactLanes(%x, true)
    %dst = saturatedResult(G_SHL(%x, exactAmount(amount, type(%x))), false)

  meansShiftAndInsert(shift): |
    %dst = * %into, %x, amount
    =>
    %x = exactLanes(%x, false)
    %amount = exactAmount(amount, type(%x))
    %inserted = trunc(shift(const(type(%x), ones(elementBits(0))), %amount), type(0))
    %dst = G_OR G_AND(%into, G_XOR(%inserted, -1)), trunc(shift(%x, %amount), type(0))

  # Towards zero, with the lowest bit set if that loses anything.
  meansRoundToOdd: |
    %dst = * %x
    =>
    %nearest = G_FPTRUNC:type(0)(%x)
    %back = G_FPEXT:type(1)(%nearest)
    %truncated = G_SUB %nearest, zext(G_FCMP(floatpred(ogt), G_FABS(%back), G_FABS(%x)), type(0))
    %dst = G_OR %truncated, zext(G_FCMP(floatpred(one), %back, %x), type(0))
