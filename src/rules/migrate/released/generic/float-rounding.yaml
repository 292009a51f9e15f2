# Rounding to whole numbers. A result of zero keeps the sign of the operand.
lowerings:
  G_INTRINSIC_TRUNC: truncateByMask
  G_FFLOOR: stepFromTruncated(floatpred(olt), -1.0)
  G_FCEIL: stepFromTruncated(floatpred(ogt), 1.0)
  G_INTRINSIC_ROUND: roundHalfAway
  G_INTRINSIC_ROUNDEVEN: roundByAddition
  G_FRINT, G_FNEARBYINT: roundInDefaultMode
  G_LROUND, G_LLROUND: roundThenConvert(G_INTRINSIC_ROUND)
  G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT: roundThenConvert(G_FRINT)

expansions:
  truncateByMask: |
    %dst = G_INTRINSIC_TRUNC %x
    =>
    %biased = G_AND G_LSHR(%x, fractionBits(0)), ones(exponentBits(0))
    %dst = withoutFraction(%x, %biased)

  # Clears the bits of x that stand for less than one. `%biased` is its exponent field.
  withoutFraction(%x, %biased): |
    %exponent = G_SUB %biased, exponentBias(%x)
    %wholeBits = G_ASHR const(type(%x), ~ones(fractionBits(%x))), G_UMIN(%exponent, fractionBits(%x))
    return G_AND(%x, G_SELECT(G_ICMP(intpred(slt), %exponent, 0), floatSignMask(%x), %wholeBits))

  # Adding -0.0 changes nothing, whereas adding +0.0 would lose the sign of a zero.
  stepFromTruncated(isBeyond, step): |
    %dst = * %x
    =>
    %whole = G_INTRINSIC_TRUNC %x
    %dst = G_FADD %whole, G_SELECT:type(0)(G_FCMP(isBeyond, %x, %whole), step, -0.0)

  roundHalfAway: |
    %dst = G_INTRINSIC_ROUND %x
    =>
    %whole = G_INTRINSIC_TRUNC %x
    ; For an infinity the difference is a NaN.
    %isFar = strict G_FCMP floatpred(oge), G_FABS(G_FSUB(%x, %whole)), 0.5
    %dst = G_FADD %whole, G_FCOPYSIGN(G_SELECT:type(0)(%isFar, 1.0, 0.0), %x)

  # From 2^fractionBits on, floats are whole numbers, so a sum of that size is rounded to one.
  roundByAddition: |
    %dst = * %x
    =>
    %big = floatPow2(0, fractionBits(0))
    %size = G_FABS %x
    %rounded = strict G_FSUB G_FADD(%size, %big), %big
    %dst = G_SELECT G_FCMP(floatpred(oge), %size, %big), %x, G_FCOPYSIGN(%rounded, %x)

  roundInDefaultMode: |
    %dst = * %x
    =>
    %dst = G_INTRINSIC_ROUNDEVEN %x

  roundThenConvert(rounding): |
    %dst = * %x
    =>
    %whole = (rounding) %x
    %dst = G_FPTOSI %whole
