# Lowerings of division. Signed division becomes unsigned, and unsigned division ends in the target's own of at most
# `widestDivision` bits or, if it has none, in shifts and subtractions.
define:
  export widestDivision: 0

lowerings:
  G_SDIV, G_SREM, G_SDIVREM: signedDivision
  G_UDIV, G_UREM, G_UDIVREM: unsignedDivision

expansions:
  # The results that the instruction being rewritten wants, of the two.
  export divisionResults(%quotient, %remainder): |
    if opcode in [G_UDIV, G_SDIV]:
      return %quotient
    elif opcode in [G_UREM, G_SREM]:
      return %remainder
    return %quotient, %remainder

  export byQuotient(%quotient): |
    results... = * %dividend, %divisor
    =>
    return divisionResults(%quotient, G_SUB(%dividend, G_MUL(%quotient, %divisor)))

  export quotientAndRemainder: |
    %quotient, %remainder = G_SDIVREM|G_UDIVREM %dividend, %divisor
    =>
    %quotient = (G_SDIV if opcode == G_SDIVREM else G_UDIV) %dividend, %divisor
    %remainder = (G_SREM if opcode == G_SDIVREM else G_UREM) %dividend, %divisor

  signedDivision: |
    results... = G_SDIV|G_SREM|G_SDIVREM %dividend, %divisor
    =>
    if isLegal(G_SDIV, 0):
      return byQuotient(G_SDIV(%dividend, %divisor))
    %dividendSign, %divisorSign = signMask(%dividend), signMask(%divisor)
    %quotient, %remainder = G_UDIVREM negatedWhere(%dividendSign, %dividend), negatedWhere(%divisorSign, %divisor)
    return divisionResults(negatedWhere(G_XOR(%dividendSign, %divisorSign), %quotient), negatedWhere(%dividendSign, %remainder))

  unsignedDivision: |
    results... = G_UDIV|G_UREM|G_UDIVREM %dividend, %divisor
    =>
    if isLegal(G_UDIV, 0) or opcode != G_UDIV and elementBits(0) <= widestDivision:
      return byQuotient(G_UDIV(%dividend, %divisor))
    elif isConstant(%divisor) and constant(%divisor) != 0:
      return divisionByConstant
    elif isVector(0):
      refuse "only scalars are divided digit by digit"
    elif bits(0) > widestUnrolledDivision and hasLoops:
      %quotient, %remainder = divisionInLoop(%dividend, %divisor)
    elif bits(0) > widestDivision and widestDivision > 0:
      %quotient, %remainder = longDivision(%dividend, %divisor, widestDivision / 2)
    elif bits(0) > 2 * registerBits:
      %quotient, %remainder = longDivision(%dividend, %divisor, registerBits / 2)
    else:
      %quotient, %remainder = bitwiseDivision(%dividend, %divisor)
    return divisionResults(%quotient, %remainder)

  # Multiplies by the rounded-up reciprocal (Granlund and Montgomery, "Division by invariant integers").
  export divisionByConstant: |
    results... = G_UDIV|G_UREM|G_UDIVREM %dividend, %divisor
    =>
    if not isConstant(%divisor) or constant(%divisor) == 0:
      decline
    let d = unsignedConstant(%divisor)
    let n = elementBits(0)
    if isPow2(d):
      return divisionResults(G_LSHR(%dividend, log2(d)), G_AND(%dividend, d - 1))
    let l = log2(d) + 1
    if leadingZeros(%dividend) > 0:
      return byQuotient(G_LSHR(G_UMULH(%dividend, (1 << (n - 1 + l)) / d + 1), l - 1))
    ; The reciprocal has n + 1 bits, of which the top one is added separately.
    %t = G_UMULH %dividend, (((1 << l) - d) << n) / d + 1
    return byQuotient(G_LSHR(G_ADD(%t, G_LSHR(G_SUB(%dividend, %t), 1)), l - 1))

  # One bit of the quotient at a time. The quotient's bits take the place of the dividend's as those move out.
  bitwiseDivision(%dividend, %divisor): |
    let t = type(%dividend)
    %quotient, %remainder = %dividend, const(t, 0)
    for step in range(0, bits(t)):
      %remainder = G_OR G_SHL(%remainder, 1), G_LSHR(%quotient, bits(t) - 1)
      %fits = G_ICMP intpred(uge), %remainder, %divisor
      %remainder = G_SELECT %fits, G_SUB(%remainder, %divisor), %remainder
      %quotient = G_OR G_SHL(%quotient, 1), zext(%fits, t)
    return %quotient, %remainder

  # Knuth's algorithm D, without branches. With the divisor's top bit set, a digit estimated from the top digits alone
  # is at most two too large.
  longDivision(%dividend, %divisor, digitBits): |
    let t = type(%dividend)
    let n = roundUp(bits(t), digitBits)
    let whole = scalar(n)
    let digit = scalar(digitBits)
    let twoDigits = scalar(2 * digitBits)
    let longer = scalar(n + digitBits)
    let withSign = scalar(n + digitBits + 1)
    %divisor = zext(%divisor, whole)
    %shift:scalar(max(16, registerBits)) = G_CTLZ_ZERO_UNDEF %divisor
    %divisor = G_SHL %divisor, %shift
    %dividend = G_SHL zext(%dividend, scalar(2 * n)), %shift
    %topDigit = zext(slice(%divisor, n - digitBits, digit), twoDigits)
    %remainder = slice(%dividend, n, whole)
    let digits = []
    for offset in range(n - digitBits, -1, -digitBits):
      %current = pack(longer, slice(%dividend, offset, digit), %remainder)
      %digit = trunc(G_UMIN(G_UDIV(slice(%current, n - digitBits, twoDigits), %topDigit), ones(digitBits)), digit)
      %current = G_SUB zext(%current, withSign), zext(G_MUL(zext(%divisor, longer), zext(%digit, longer)), withSign)
      for correction in range(0, 2):
        %isNegative = slice(%current, n + digitBits, s1)
        %current = G_ADD %current, zext(G_SELECT(%isNegative, %divisor, 0), withSign)
        %digit = G_SUB %digit, zext(%isNegative, digit)
      %remainder = trunc(%current, whole)
      let digits = [%digit] + digits
    return pack(t, digits), trunc(G_LSHR(%remainder, %shift), t)
