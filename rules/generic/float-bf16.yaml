# A bf16 is the upper half of an f32. An instruction that reads or makes one follows these rules instead of its
# opcode's, which would take it for an f16.
define:
  bfloatFractionBits: 7
  # Rounding these to f32 first does not change their result, because f32 has more than twice the digits.
  exactThroughF32: >-
    [G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FREM, G_FSQRT, G_FLDEXP, G_FCANONICALIZE,
     G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM, G_FMINIMUMNUM, G_FMAXIMUMNUM,
     G_FCEIL, G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN]
  floatToInteger: >-
    [G_FCMP, G_FPTOSI, G_FPTOUI, G_FPTOSI_SAT, G_FPTOUI_SAT,
     G_LROUND, G_LLROUND, G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT]
  # The lowerings of these only call on other operations, which are then those of bf16.
  madeOfOthers: >-
    [G_FMAD, G_FPEXTLOAD, G_FPTRUNCSTORE, G_VECREDUCE_FADD, G_VECREDUCE_FMUL, G_VECREDUCE_FMAX, G_VECREDUCE_FMIN,
     G_VECREDUCE_FMAXIMUM, G_VECREDUCE_FMINIMUM, G_VECREDUCE_SEQ_FADD, G_VECREDUCE_SEQ_FMUL]
  # These are not correctly rounded in any format.
  approximateFunctions: >-
    [G_FEXP, G_FEXP2, G_FEXP10, G_FLOG, G_FLOG2, G_FLOG10, G_FPOW, G_FPOWI,
     G_FSIN, G_FCOS, G_FTAN, G_FASIN, G_FACOS, G_FATAN, G_FATAN2, G_FSINH, G_FCOSH, G_FTANH]

opcodes:
  bf16:
    - expandIf(opcode == G_FNEG, negateByBits)
    - expandIf(opcode == G_FABS, absoluteByBits)
    - expandIf(opcode == G_FCOPYSIGN, copySignByBits)
    - expandIf(opcode == G_IS_FPCLASS, classTestByBits(bfloatFractionBits))
    - expandIf(opcode == G_FPEXT, extendBFloat)
    - expandIf(opcode == G_FPTRUNC and elementBits(1) in [32, 64], narrowToBFloat)
    - expandIf(opcode in [G_SITOFP, G_UITOFP] and elementBits(1) <= 53, integerToBFloat)
    - expandIf(opcode in [G_SITOFP, G_UITOFP], wideIntegerToBFloat)
    - expandIf(opcode == G_FMA, fusedBFloat)
    - lowerIf(opcode in madeOfOthers)
    - expandIf(opcode in exactThroughF32 + floatToInteger + approximateFunctions, computeBFloatInF32)
    - unsupported("this operation on bf16 would not be exact in f32")

expansions:
  bfloatAsF32(%x): |
    return G_SHL(anyext(%x, withElement(%x, s32)), 16)

  extendBFloat: |
    %dst = G_FPEXT %x
    =>
    %dst = bfloatAsF32(%x) if elementBits(0) == 32 else G_FPEXT:type(0)(bfloatAsF32(%x))

  narrowToBFloat: |
    %dst = G_FPTRUNC %x
    =>
    %dst = roundTo16Bits(%x, bfloatFractionBits)

  integerToBFloat: |
    %dst = * %x
    =>
    %exact:withElement(0, s32 if elementBits(1) <= 24 else s64) = opcode %x
    %dst = roundTo16Bits(%exact, bfloatFractionBits)

  # Keeps the highest 24 bits, of which the last also says whether any lower one is set. An f32 holds that exactly.
  wideIntegerToBFloat: |
    %dst = * %x
    =>
    let word = withElement(0, s32)
    let width = elementBits(1)
    %sign = G_ASHR(%x, width - 1) if opcode == G_SITOFP else const(type(1), 0)
    %size = G_SUB G_XOR(%x, %sign), %sign
    %zeros = G_UMIN G_CTLZ:word(%size), width - 1
    %normal = G_SHL %size, zext(%zeros, type(1))
    %isInexact = G_ICMP intpred(ne), G_AND(%normal, ones(width - 24)), 0
    %digits = G_OR trunc(G_LSHR(%normal, width - 24), word), zext(%isInexact, word)
    ; The leading one adds to the exponent.
    %exponent = G_SUB width + 125, %zeros
    %finite = G_ADD G_SHL(%exponent, 23), %digits
    %magnitude = G_SELECT G_ICMP(intpred(ugt), %exponent, 253), 0x7F800000, %finite
    %float = G_OR G_SELECT(G_ICMP(intpred(eq), %digits, 0), 0, %magnitude), G_SHL(trunc(%sign, word), 31)
    %dst = roundTo16Bits(%float, bfloatFractionBits)

  # In f64 the product is exact. The sum is rounded to odd, by its exact error, so that rounding it again is harmless.
  fusedBFloat: |
    %dst = G_FMA %x, %y, %z
    =>
    let wide = withElement(0, s64)
    %product = strict G_FMUL G_FPEXT:wide(bfloatAsF32(%x)), G_FPEXT:wide(bfloatAsF32(%y))
    %addend:wide = strict G_FPEXT bfloatAsF32(%z)
    %sum = strict G_FADD %product, %addend
    %ofAddend = strict G_FSUB %sum, %product
    %ofProduct = strict G_FSUB %sum, %ofAddend
    %productError = strict G_FSUB %product, %ofProduct
    %addendError = strict G_FSUB %addend, %ofAddend
    %error = strict G_FADD %productError, %addendError
    %isInexact = strict G_FCMP floatpred(one), %error, 0.0
    %truncated = G_SUB %sum, G_LSHR(G_XOR(%sum, %error), 63)
    %dst = roundTo16Bits(G_SELECT(%isInexact, G_OR(%truncated, 1), %sum), bfloatFractionBits)

  computeBFloatInF32: |
    %dst = * operands...
    =>
    let widened = []
    for at in range(0, length(operands)):
      let isOther = (at == 0 and opcode == G_FCMP) or (at == 1 and opcode in [G_FLDEXP, G_FPOWI])
      let widened = widened + [operands[at] if isOther else bfloatAsF32(operands[at])]
    if opcode in floatToInteger:
      %dst = opcode widened
    else:
      %wide:withElement(0, s32) = opcode widened
      %dst = roundTo16Bits(%wide, bfloatFractionBits)
