# Lowerings of integer arithmetic into simpler integer arithmetic. Unless it says otherwise, each works on vectors too.
define:
  signBit(t): 1 << (elementBits(t) - 1)
  truthsOf(t): withElement(t, s1)
  twiceAsWide(t): withElement(t, scalar(2 * elementBits(t)))

lowerings:
  G_SMIN: chooseIf(intpred(slt))
  G_SMAX: chooseIf(intpred(sgt))
  G_UMIN: chooseIf(intpred(ult))
  G_UMAX: chooseIf(intpred(ugt))
  G_ABS: absoluteValue
  G_ABDS, G_ABDU: absoluteDifference
  G_UAVGFLOOR, G_UAVGCEIL, G_SAVGFLOOR, G_SAVGCEIL: average
  G_SCMP, G_UCMP: threeWayCompare
  G_UADDO, G_USUBO: unsignedOverflow
  G_SADDO, G_SSUBO, G_SADDE, G_SSUBE: signedOverflow
  G_UADDE, G_USUBE: carryInTwoSteps
  G_UMULO, G_SMULO: productOverflow
  G_UMULH: highProductByHalves
  G_SMULH: signedHighProduct
  G_UADDSAT, G_USUBSAT: unsignedSaturation
  G_SADDSAT, G_SSUBSAT: signedSaturation
  G_USHLSAT, G_SSHLSAT: saturatingShift
  G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U: saturatingTruncation
  G_SMULFIX, G_UMULFIX, G_SMULFIXSAT, G_UMULFIXSAT, G_SDIVFIX, G_UDIVFIX, G_SDIVFIXSAT, G_UDIVFIXSAT: fixedPoint
  G_PTR_ADD: onAddress(G_ADD)
  G_PTRMASK: onAddress(G_AND)

expansions:
  # A truth value of any width, as a `t`.
  asCondition(%truth, t): |
    return sext(%truth, t) if isVector(t) and vectorTrueIsAllOnes else zext(%truth, t)

  extended(%x, t, isSigned): |
    return sext(%x, t) if isSigned else zext(%x, t)

  # All ones where `%x` is negative, and else zero.
  signMask(%x): |
    return G_ASHR(%x, elementBits(%x) - 1)

  # `-%x` where `%mask` is all ones, and `%x` where it is zero.
  negatedWhere(%mask, %x): |
    return G_SUB(G_XOR(%x, %mask), %mask)

  # `%x`, which is signed or not, brought into the range of a `t`, which is signed or not.
  clampedTo(t, %x, fromSigned, toSigned): |
    let most = ones(elementBits(t) - 1) if toSigned else ones(elementBits(t))
    if not fromSigned:
      return trunc(G_UMIN(%x, most), t)
    return trunc(G_SMAX(G_SMIN(%x, most), ~most if toSigned else 0), t)

  chooseIf(order): |
    %dst = * %a, %b
    =>
    %dst = G_SELECT G_ICMP(order, %a, %b), %a, %b

  absoluteValue: |
    %dst = G_ABS %x
    =>
    if isLegal(G_SMAX, 0):
      %dst = G_SMAX %x, G_SUB(0, %x)
    else:
      %dst = negatedWhere(signMask(%x), %x)

  absoluteDifference: |
    %dst = G_ABDS|G_ABDU %a, %b
    =>
    let larger = G_SMAX if opcode == G_ABDS else G_UMAX
    let smaller = G_SMIN if opcode == G_ABDS else G_UMIN
    if isLegal(larger, 0):
      %dst = G_SUB larger(%a, %b), smaller(%a, %b)
    else:
      %isAbove = G_ICMP intpred(sgt) if opcode == G_ABDS else intpred(ugt), %a, %b
      %dst = G_SELECT %isAbove, G_SUB(%a, %b), G_SUB(%b, %a)

  # a + b = 2 (a & b) + (a ^ b) = 2 (a | b) - (a ^ b)
  average: |
    %dst = * %a, %b
    =>
    let shift = G_ASHR if opcode in [G_SAVGFLOOR, G_SAVGCEIL] else G_LSHR
    %half = shift(G_XOR(%a, %b), 1) if elementBits(0) > 1 else const(type(0), 0)
    if opcode in [G_UAVGFLOOR, G_SAVGFLOOR]:
      %dst = G_ADD G_AND(%a, %b), %half
    else:
      %dst = G_SUB G_OR(%a, %b), %half

  threeWayCompare: |
    %dst = G_SCMP|G_UCMP %a, %b
    =>
    %isAbove = G_ICMP intpred(sgt) if opcode == G_SCMP else intpred(ugt), %a, %b
    %isBelow = G_ICMP intpred(slt) if opcode == G_SCMP else intpred(ult), %a, %b
    %dst = G_SUB zext(%isAbove, type(0)), zext(%isBelow, type(0))

  unsignedOverflow: |
    %dst, %carry = G_UADDO|G_USUBO %a, %b
    =>
    if opcode == G_UADDO:
      %dst = G_ADD %a, %b
      %carry = G_ICMP intpred(ult), %dst, %b
    else:
      %dst = G_SUB %a, %b
      %carry = G_ICMP intpred(ult), %a, %b

  carryInTwoSteps: |
    %dst, %carry = G_UADDE|G_USUBE %a, %b, %carryIn
    =>
    let step = G_UADDO if opcode == G_UADDE else G_USUBO
    %bit = zext(trunc(%carryIn, truthsOf(0)) if isVector(0) else %carryIn, type(0))
    %partial, %first:type(1) = step %a, %b
    %dst, %second:type(1) = step %partial, %bit
    %carry = G_OR %first, %second

  signedOverflow: |
    %dst, %overflow = * %a, %b, %carryIn
    =>
    if opcode == G_SADDO:
      %dst = G_ADD %a, %b
      %overflows = G_XOR G_ICMP(intpred(slt), %dst, %a), G_ICMP(intpred(slt), %b, 0)
    elif opcode == G_SSUBO:
      %dst = G_SUB %a, %b
      %overflows = G_XOR G_ICMP(intpred(slt), %dst, %a), G_ICMP(intpred(sgt), %b, 0)
    else:
      ; The result's sign differs from that of %a, although the sign of %b pulls the same way.
      let step = G_UADDE if opcode == G_SADDE else G_USUBE
      %dst = step %a, %b, %carryIn
      %signs = G_AND G_XOR(%a, %dst), G_XOR(%b, %dst if opcode == G_SADDE else %a)
      %overflows = G_ICMP intpred(slt), %signs, 0
    %overflow = asCondition(%overflows, type(1))

  productOverflow: |
    %dst, %overflow = G_UMULO|G_SMULO %a, %b
    =>
    %dst = G_MUL %a, %b
    if opcode == G_UMULO:
      %overflow = G_ICMP intpred(ne), G_UMULH(%a, %b), 0
    else:
      %overflow = G_ICMP intpred(ne), G_SMULH(%a, %b), signMask(%dst)

  # Four products of half words, none of which overflows. The width must be even.
  highProductByHalves: |
    %dst = G_UMULH %a, %b
    =>
    let half = elementBits(0) / 2
    if elementBits(0) % 2 == 1:
      refuse "the width is odd"
    %a0, %a1 = G_AND(%a, ones(half)), G_LSHR(%a, half)
    %b0, %b1 = G_AND(%b, ones(half)), G_LSHR(%b, half)
    %t = G_ADD G_MUL(%a1, %b0), G_LSHR(G_MUL(%a0, %b0), half)
    %u = G_ADD G_MUL(%a0, %b1), G_AND(%t, ones(half))
    %dst = G_ADD G_ADD(G_MUL(%a1, %b1), G_LSHR(%t, half)), G_LSHR(%u, half)

  # A negative factor is 2^n too large when read as unsigned, which adds the other factor to the high half.
  signedHighProduct: |
    %dst = G_SMULH %a, %b
    =>
    %dst = G_SUB G_SUB(G_UMULH(%a, %b), G_AND(signMask(%a), %b)), G_AND(signMask(%b), %a)

  unsignedSaturation: |
    %dst = G_UADDSAT|G_USUBSAT %a, %b
    =>
    let step = G_UADDO if opcode == G_UADDSAT else G_USUBO
    if isLegal(G_UMIN, 0) and not isLegal(step, 0, truthsOf(0)):
      %dst = G_ADD(%a, G_UMIN(G_XOR(%a, -1), %b)) if opcode == G_UADDSAT else G_SUB(%a, G_UMIN(%a, %b))
    else:
      %wrapped, %wraps = step %a, %b
      %dst = G_SELECT %wraps, -1 if opcode == G_UADDSAT else 0, %wrapped

  signedSaturation: |
    %dst = G_SADDSAT|G_SSUBSAT %a, %b
    =>
    let least = signBit(0)
    if not isLegal(G_SMIN, 0):
      ; After an overflow, the wrapped result has the wrong sign.
      let step = G_SADDO if opcode == G_SADDSAT else G_SSUBO
      %wrapped, %wraps = step %a, %b
      %dst = G_SELECT %wraps, G_XOR(signMask(%wrapped), least), %wrapped
    elif opcode == G_SADDSAT:
      ; Clamp %b to the room that %a leaves on either side.
      %dst = G_ADD %a, G_SMIN(G_SMAX(%b, G_SUB(least, G_SMIN(%a, 0))), G_SUB(least - 1, G_SMAX(%a, 0)))
    else:
      %dst = G_SUB %a, G_SMIN(G_SMAX(%b, G_SUB(G_SMAX(%a, -1), least - 1)), G_SUB(G_SMIN(%a, -1), least))

  saturatingShift: |
    %dst = G_USHLSAT|G_SSHLSAT %x, %amount
    =>
    %shifted = G_SHL %x, %amount
    if opcode == G_USHLSAT:
      %back, %limit = G_LSHR(%shifted, %amount), const(type(0), -1)
    else:
      %back, %limit = G_ASHR(%shifted, %amount), G_XOR(signMask(%x), signBit(0) - 1)
    %dst = G_SELECT G_ICMP(intpred(ne), %x, %back), %limit, %shifted

  saturatingTruncation: |
    %dst = * %x
    =>
    %dst = clampedTo(type(0), %x, opcode != G_TRUNC_USAT_U, opcode == G_TRUNC_SSAT_S)

  # The exact result in twice the width and a bit, rounded down.
  fixedPoint: |
    %dst = * %a, %b, scale
    =>
    let isSigned = opcode in [G_SMULFIX, G_SMULFIXSAT, G_SDIVFIX, G_SDIVFIXSAT]
    let wide = withElement(0, scalar(2 * elementBits(0) + (1 if opcode in [G_SDIVFIX, G_SDIVFIXSAT] else 0)))
    %a, %b = extended(%a, wide, isSigned), extended(%b, wide, isSigned)
    if opcode in [G_SMULFIX, G_SMULFIXSAT]:
      %exact = G_ASHR G_MUL(%a, %b), scale
    elif opcode in [G_UMULFIX, G_UMULFIXSAT]:
      %exact = G_LSHR G_MUL(%a, %b), scale
    elif isSigned:
      %quotient, %remainder = G_SDIVREM G_SHL(%a, scale), %b
      %roundedUp = G_AND G_ICMP(intpred(ne), %remainder, 0), G_ICMP(intpred(slt), G_XOR(%a, %b), 0)
      %exact = G_SUB %quotient, zext(%roundedUp, wide)
    else:
      %exact = G_UDIV G_SHL(%a, scale), %b
    if opcode in [G_SMULFIX, G_UMULFIX, G_SDIVFIX, G_UDIVFIX]:
      return trunc(%exact, type(0))
    %dst = clampedTo(type(0), %exact, isSigned, isSigned)

  onAddress(operation): |
    %dst = G_PTR_ADD|G_PTRMASK %pointer, %operand
    =>
    let integer = withElement(0, scalar(elementBits(0)))
    %result = operation cast(%pointer, integer), extended(%operand, integer, opcode == G_PTR_ADD)
    %dst = cast(%result, type(0))
