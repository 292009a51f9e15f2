# The layout of the IEEE formats, by width, and what can be done with their bits alone.
define:
  isFloatWidth(t): elementBits(t) in [16, 32, 64, 128]
  # The stored bits of the significand, without the hidden one.
  export fractionBits(t): 10 if elementBits(t) == 16 else 23 if elementBits(t) == 32 else 52 if elementBits(t) == 64 else 112
  export exponentBits(t): elementBits(t) - 1 - fractionBits(t)
  export exponentBias(t): ones(exponentBits(t) - 1)
  export floatSignMask(t): 1 << (elementBits(t) - 1)
  floatPow2(t, n): const(type(t), 1.0 * (1 << n))

  # Classes, as the mask of G_IS_FPCLASS numbers them.
  export zeroClasses: 0x060
  export negativeFiniteClasses: 0x018
  export plusInfinityClass: 0x200
  # By growing magnitude, the classes of each sign are zero, subnormal, normal, infinite, signalling and quiet.
  positiveClassBits: "[6, 7, 8, 9, 0, 1]"
  negativeClassBits: "[5, 4, 3, 2, 0, 1]"
  classStarts(t, fraction): >-
    [0, 1, 1 << fraction, floatSignMask(t) - (1 << fraction), floatSignMask(t) - (1 << fraction) + 1,
     floatSignMask(t) - (1 << (fraction - 1))]

lowerings:
  G_FCONSTANT: floatConstantAsInteger
  G_FNEG: negateByBits
  G_FABS: absoluteByBits
  G_FCOPYSIGN: copySignByBits
  G_IS_FPCLASS: classTestByBits(fractionBits(1))

expansions:
  floatConstantAsInteger: |
    %dst = G_FCONSTANT pattern
    =>
    %dst = const(type(0), pattern)

  negateByBits: |
    %dst = G_FNEG %x
    =>
    %dst = G_XOR %x, floatSignMask(0)

  absoluteByBits: |
    %dst = G_FABS %x
    =>
    %dst = G_AND %x, floatSignMask(0) - 1

  # While denormals are kept, only a signalling NaN is not canonical.
  quietByBits: |
    %dst = G_FCANONICALIZE %x
    =>
    if anyOf(["denormal-fp-math", "denormal-fp-math-f32"], not attribute(it) in ["", "ieee", "ieee,ieee"]):
      decline
    %isNan = G_ICMP intpred(ugt), G_AND(%x, floatSignMask(0) - 1), ones(exponentBits(0)) << fractionBits(0)
    %dst = G_OR %x, G_SHL(zext(%isNan, type(0)), fractionBits(0) - 1)

  copySignByBits: |
    %dst = G_FCOPYSIGN %x, %y
    =>
    let gap = elementBits(%y) - elementBits(%x)
    let resized = withElement(%y, element(%x))
    if gap > 0:
      %y = trunc(G_LSHR(%y, gap), resized)
    elif gap < 0:
      %y = G_SHL anyext(%y, resized), -gap
    if isVector(%x) and not isVector(%y):
      %y = splat(type(%x), %y)
    %dst = G_OR G_AND(%x, floatSignMask(0) - 1), G_AND(%y, floatSignMask(0))

  # Each class is a range of bit patterns, so a run of neighbouring classes takes one comparison.
  classTestByBits(fraction): |
    %dst = G_IS_FPCLASS %x, mask
    =>
    if not isFloatWidth(1):
      refuse "only the IEEE formats have class tests on their bits"
    let starts = classStarts(1, fraction)
    let classes = positiveClassBits
    let end = floatSignMask(1)
    if anyOf(range(0, 4), (mask >> positiveClassBits[it]) & 1 != (mask >> negativeClassBits[it]) & 1):
      for start in classStarts(1, fraction):
        let starts = starts + [start + end]
      let classes = classes + negativeClassBits
      let end = 2 * end
    else:
      %x = G_AND %x, end - 1
    let starts = starts + [end]
    let from = 0
    %any = const(withElement(%x, s1), 0)
    for index in range(0, length(classes) + 1):
      if index == length(classes) or (mask >> classes[index]) & 1 == 0:
        if from < index:
          %any = G_OR %any, isInRange(%x, starts[from], starts[index], end)
        let from = index + 1
    %dst = sext(%any, type(0)) if isVector(0) and vectorTrueIsAllOnes else zext(%any, type(0))

  # Whether from <= x < to, for an unsigned x that is less than `end`.
  isInRange(%x, from, to, end): |
    if to - from == end:
      return const(withElement(%x, s1), 1)
    elif to - from == 1:
      return G_ICMP(intpred(eq), %x, from)
    elif to == end:
      return G_ICMP(intpred(uge), %x, from)
    return G_ICMP(intpred(ult), G_SUB(%x, from), to - from)
