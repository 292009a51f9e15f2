lowerings:
  G_FPTRUNC: narrowFloat
  G_FPEXT: extendInTwoSteps
  G_FPTOSI, G_FPTOUI: floatToIntegerByBits
  G_FPTOSI_SAT, G_FPTOUI_SAT: convertThenSaturate
  G_SITOFP, G_UITOFP: integerToFloat

expansions:
  # Every finite half fits 64 bits.
  export halfToWideInteger: |
    %dst = G_FPTOSI|G_FPTOUI %x
    =>
    %narrow:s64 = opcode %x
    %dst = sext(%narrow, type(0)) if opcode == G_FPTOSI else zext(%narrow, type(0))

  # Going through f32 would round twice.
  narrowFloat: |
    %dst = G_FPTRUNC %x
    =>
    if elementBits(0) != 16 or not elementBits(1) in [32, 64]:
      refuse "only f32 and f64 can be narrowed without help, and only to 16 bits"
    if elementBits(1) == 64 and hasFlag("afn"):
      return G_FPTRUNC:type(0)(G_FPTRUNC:withElement(0, s32)(%x))
    %dst = roundTo16Bits(%x, fractionBits(0))

  # Rounds an f32 or f64 to the nearest 16-bit float with that many fraction bits; a tie goes to the even one.
  roundTo16Bits(%x, fraction): |
    let word = withElement(%x, s32)
    let wordFraction = 31 - exponentBits(%x)
    let infinite = ones(15 - fraction) << fraction
    %high = %x
    if elementBits(%x) == 64:
      ; All that matters of the low word is whether it is zero.
      %high = G_OR trunc(G_LSHR(%x, 32), word), G_UMIN(trunc(%x, word), 1)
    %size = G_AND %high, ones(31)
    ; Below this exponent the result is subnormal: the hidden bit stays, and the shift grows.
    let leastNormal = exponentBias(%x) - ones(14 - fraction) + 1
    %scaled = %size
    %shift = const(word, wordFraction - fraction)
    if leastNormal > 1:
      %exponent = G_UMIN G_LSHR(%size, wordFraction), leastNormal
      %scaled = G_SUB %size, G_SHL(G_SUB(%exponent, 1), wordFraction)
      %shift = G_UMIN G_SUB(wordFraction - fraction + leastNormal, %exponent), 31
    %underHalf = G_LSHR G_SUB(G_SHL(const(word, 1), %shift), 1), 1
    %isOdd = G_AND G_LSHR(%scaled, %shift), 1
    %rounded = G_UMIN G_LSHR(G_ADD(G_ADD(%scaled, %underHalf), %isOdd), %shift), infinite
    %isNan = G_ICMP intpred(ugt), %size, ones(exponentBits(%x)) << wordFraction
    %result = G_SELECT %isNan, infinite | (1 << (fraction - 1)), %rounded
    return trunc(G_OR(%result, G_AND(G_LSHR(%high, 16), 0x8000)), withElement(%x, s16))

  extendInTwoSteps: |
    %dst = G_FPEXT %x
    =>
    if elementBits(1) != 16 or elementBits(0) == 32:
      refuse "no format lies between these two"
    %dst = G_FPEXT G_FPEXT:withElement(0, s32)(%x)

  floatToIntegerByBits: |
    %dst = * %x
    =>
    if not isFloatWidth(1):
      refuse "the operand has no IEEE format"
    let wide = withElement(0, scalar(max(elementBits(0), elementBits(1))))
    let count = withElement(0, s32)
    let point = exponentBias(1) + fractionBits(1)
    %biased = G_AND anyext(G_LSHR(%x, fractionBits(1)), count), ones(exponentBits(1))
    %digits = zext(G_OR(G_AND(%x, ones(fractionBits(1))), 1 << fractionBits(1)), wide)
    %left = G_SHL %digits, G_SUB(%biased, point)
    %right = G_LSHR %digits, G_UMIN(G_SUB(point, %biased), fractionBits(1) + 1)
    %dst = trunc(G_SELECT(G_ICMP(intpred(ugt), %biased, point), %left, %right), type(0))
    if opcode in [G_FPTOSI, G_FPTOSI_SAT]:
      %sign = sext(G_ASHR(%x, elementBits(1) - 1), type(0))
      %dst = G_SUB G_XOR(%dst, %sign), %sign

  convertThenSaturate: |
    %dst = * %x
    =>
    let isSigned = opcode == G_FPTOSI_SAT
    let valueBits = elementBits(0) - 1 if isSigned else elementBits(0)
    if max(elementBits(0), elementBits(1)) > 64:
      return saturateByBits(isSigned, valueBits)
    return saturateByComparing

  # The bounds are powers of two, so that they are exact in every format that they do not overflow.
  export saturateByComparing: |
    %dst = * %x
    =>
    let isSigned = opcode == G_FPTOSI_SAT
    let valueBits = elementBits(0) - 1 if isSigned else elementBits(0)
    %limit = floatPow2(1, valueBits)
    %plain:type(0) = (G_FPTOSI if isSigned else G_FPTOUI) %x
    %capped = G_SELECT G_FCMP(floatpred(oge), %x, %limit), ones(valueBits), %plain
    if isSigned:
      %capped = G_SELECT G_FCMP(floatpred(ole), %x, G_FNEG(%limit)), 1 << valueBits, %capped
      %dst = G_SELECT G_FCMP(floatpred(uno), %x, %x), 0, %capped
    else:
      %dst = G_SELECT G_FCMP(floatpred(ule), %x, 0.0), 0, %capped

  # The same without float instructions, each of which would be a call. Magnitudes are ordered as their bits are.
  saturateByBits(isSigned, valueBits): |
    %dst = * %x
    =>
    %dst = floatToIntegerByBits
    let infinite = ones(exponentBits(1)) << fractionBits(1)
    %size = G_AND %x, floatSignMask(1) - 1
    %isNegative = G_ICMP intpred(slt), %x, 0
    %isTooLarge = G_ICMP intpred(uge), %size, min((valueBits + exponentBias(1)) << fractionBits(1), infinite)
    %isZero = G_ICMP intpred(ugt), %size, infinite
    %bound = const(type(0), ones(valueBits))
    if isSigned:
      %bound = G_XOR %bound, sext(%isNegative, type(0))
    else:
      %isZero = G_OR %isZero, %isNegative
    %dst = G_SELECT %isZero, 0, G_SELECT(%isTooLarge, %bound, %dst)

  # An integer of more than 64 bits is shifted down to 64, or to 128 for a float that is wider than that, with a last bit
  # that tells whether any was lost.
  integerToFloat: |
    %dst = * %x
    =>
    if elementBits(1) == 1:
      return G_SELECT:type(0)(%x, -1.0 if opcode == G_SITOFP else 1.0, 0.0)
    if elementBits(1) <= 64:
      refuse "the target must convert integers of up to 64 bits itself"
    let short = withElement(0, s64 if elementBits(0) <= 64 else s128)
    %size = G_ABS(%x) if opcode == G_SITOFP else %x
    if elementBits(1) <= elementBits(short):
      %dst = shortToFloat(zext(%size, short))
    else:
      %shift = G_SMAX G_SUB(elementBits(1) - elementBits(short), G_CTLZ:withElement(0, s32)(%size)), 0
      %kept = G_LSHR %size, %shift
      %lost = G_ICMP intpred(ne), G_SHL(%kept, %shift), %size
      %dst = G_FLDEXP shortToFloat(G_OR(trunc(%kept, short), zext(%lost, short))), %shift
    if opcode == G_SITOFP:
      %dst = G_SELECT G_ICMP(intpred(slt), %x, 0), G_FNEG(%dst), %dst

  # A float of more than 64 bits holds each half exactly, so only the sum rounds.
  shortToFloat(%x): |
    if elementBits(%x) == 64:
      return G_UITOFP:type(0)(%x)
    let half = withElement(0, s64)
    return G_FADD(G_FMUL(G_UITOFP:type(0)(trunc(G_LSHR(%x, 64), half)), 0x1p64), G_UITOFP:type(0)(trunc(%x, half)))

  # For targets that convert signed integers of up to 64 bits only. From 2^63 on, the top bit is put in afterwards.
  export unsignedBySignedConversion: |
    %dst = G_FPTOUI %x
    =>
    %small:withElement(0, s64) = G_FPTOSI %x
    if elementBits(0) < 64:
      return trunc(%small, type(0))
    %large:type(0) = G_FPTOSI G_FSUB(%x, 0x1p63)
    %dst = G_SELECT G_FCMP(floatpred(ult), %x, 0x1p63), %small, G_XOR(%large, 1 << 63)

  export floatBySignedConversion: |
    %dst = G_UITOFP %x
    =>
    if elementBits(1) < 64:
      return G_SITOFP:type(0)(zext(%x, withElement(1, s64)))
    elif elementBits(0) == 64:
      ; Each half becomes the significand of a float, 2^52 + low and 2^84 + high * 2^32. Only the last sum rounds.
      %low = G_OR G_AND(%x, ones(32)), 0x433 << 52
      %high = G_OR G_LSHR(%x, 32), 0x453 << 52
      %dst = strict G_FADD G_FSUB(%high, 0x1.00000001p84), %low
    else:
      ; Halving keeps the last bit, which only says that the rest is not exact.
      %half:type(0) = G_SITOFP G_OR(G_LSHR(%x, 1), G_AND(%x, 1))
      %dst = G_SELECT G_ICMP(intpred(slt), %x, 0), G_FADD(%half, %half), G_SITOFP:type(0)(%x)
