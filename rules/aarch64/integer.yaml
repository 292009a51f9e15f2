# Integer arithmetic. What is not here goes by the generic rules: lane by lane, in 64-bit words, and then lowered.
define:
  legalInGpr: legalFor(s32, s64)
  legalInNeon: legalIf(isNeonInteger(0))
  hasNarrowLanes(t): isNeon(t) and elementBits(t) < 64

opcodes:
  G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SEXT_INREG:
    - legalInGpr
    - legalInNeon
  G_ADD, G_SUB, G_AND, G_OR, G_XOR:
    - legalIf(isSve(0)) when sve
  G_AND, G_OR, G_XOR:
    - expandIf(isFixedVector(0) and bits(0) < 64, onPackedLanes)

  G_SHL, G_LSHR, G_ASHR:
    - legalFor([s32, s64], [s64, s64])
    - expandFor(widenConstantAmount, [s32, s32])
    - legalIf(isNeonInteger(0) and type(1) == type(0))
    - clampScalar(1, s32, s32) when type(0) == s32
    - clampScalarOrElt(1, element(0), element(0)) when isNeon(0)

  G_ROTR:
    - legalFor([s32, s64], [s64, s64])
  G_ROTL, G_ROTR:
    - clampScalar(1, s64, s64) when type(0) in [s32, s64]
  G_FSHL, G_FSHR:
    - expandFor(extractFromPair, s32, s64)
  G_SBFX, G_UBFX:
    - expandFor(keepConstantField, [s32, s32], [s64, s64])

  G_SDIV, G_UDIV:
    - legalInGpr
  G_SDIV, G_UDIV, G_SREM, G_UREM:
    - libcallFor(s128)
  G_SDIV, G_UDIV, G_SREM, G_UREM, G_SDIVREM, G_UDIVREM:
    - inGpr(0)
    - lowerFor(s32)

  G_SDIVREM, G_UDIVREM:
    - expandIf(hasNeon and hasAddressableLanes(0), quotientAndRemainder)
  G_SREM, G_UREM:
    - neonLanes(0) when bits(0) > 128
    - expandIf(isNeon(0), remainderOfVectors)

  G_UMULH, G_SMULH:
    - legalIf(type(0) == s64 or hasNarrowLanes(0) and bits(0) == 128)
    - clampMaxNumElements(0, element(0), 128 / elementBits(0)) when hasNeon and elementBits(0) in [8, 16, 32]
    - highProductInWiderLanes(64) when hasNeon and bits(0) < 128
  G_UMULO, G_SMULO:
    - lowerIf(hasNarrowLanes(0) and bits(0) == 128)
    - clampMaxNumElements(0, element(0), 128 / elementBits(0)) when hasNeon and elementBits(0) in [8, 16, 32]
    - highProductInWiderLanes(64) when hasNeon and bits(0) < 128
    - widenScalarIf(isScalar(0) and bits(0) <= 16, changeTo(0, s32))

  G_UADDO, G_USUBO, G_SADDO, G_SSUBO, G_UADDE, G_USUBE, G_SADDE, G_SSUBE:
    - legalFor([s32, s32], [s64, s32])
    - clampScalar(1, s32, s32)
    - inGpr(0)
    - lowerIf(isNeon(0))
    - neonShape(0)

  G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABS:
    - legalInGpr when cssc
  G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABDS, G_ABDU, G_UAVGFLOOR, G_UAVGCEIL, G_SAVGFLOOR, G_SAVGCEIL:
    - legalIf(hasNarrowLanes(0))
  G_ABS, G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT:
    - legalInNeon
  # A comparison with the extended sum is shorter than a minimum and a maximum.
  G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT:
    - lowerFor(s8, s16)
  G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U:
    - legalIf(isNeon(0) and bits(1) == 2 * bits(0) and bits(1) == 128)
    - lowerIf(hasNeon and isFixedVector(1) and elementBits(1) <= 64)
  G_ABS:
    - expandFor(absoluteBySelect, s32, s64)

  G_BSWAP:
    - legalInGpr
    - legalIf(isNeonInteger(0) and elementBits(0) > 8)
  G_BITREVERSE:
    - legalIf(type(0) in [s32, s64] or isNeon(0) and elementBits(0) == 8)
    - expandIf(isNeon(0), reverseBitsOfBytes)

  ? G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_SEXT_INREG, G_SHL, G_LSHR, G_ASHR, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABS,
    G_ABDS, G_ABDU, G_UAVGFLOOR, G_UAVGCEIL, G_SAVGFLOOR, G_SAVGCEIL, G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT,
    G_USHLSAT, G_SSHLSAT, G_BSWAP, G_BITREVERSE
  : - inGpr(0)
    - neonShape(0)
  ? G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABS, G_ABDS, G_ABDU, G_UAVGFLOOR, G_UAVGCEIL, G_SAVGFLOOR, G_SAVGCEIL, G_UADDSAT,
    G_SADDSAT, G_USUBSAT, G_SSUBSAT, G_USHLSAT, G_SSHLSAT, G_SBFX, G_UBFX
  : - lowerIf(type(0) == s32 or isNeon(0))
  G_ROTL, G_ROTR, G_FSHL, G_FSHR:
    - neonLanes(0) when bits(0) > 128
    - expandIf(hasNeon and hasAddressableLanes(0), shiftAndAccumulate)
    - lowerIf(isFixedVector(0) and elementBits(0) in [8, 16, 32, 64])
  G_SCMP, G_UCMP:
    - expandIf(hasNeon and isFixedVector(1) and elementBits(1) in [8, 16, 32, 64], threeWayCompareByMasks)
    - expandIf(isScalar(1), threeWayCompareBySelect)
    - lower()

  G_CTLZ:
    - legalIf(type(0) == type(1) and (type(0) in [s32, s64] or hasNarrowLanes(0)))
  G_CTTZ, G_CTPOP:
    - legalFor([s32, s32], [s64, s64]) when cssc
  G_CTPOP:
    - legalFor([<8 x s8>, <8 x s8>], [<16 x s8>, <16 x s8>]) when hasNeon
    - expandIf(type(0) == type(1) and (type(1) in [s32, s64] or type(1) == s128 and not cssc or isNeon(1)), countByBytes)
    - minScalarIf(bits(1) > 64 and hasNeon and not cssc, 1, s128)
    - maxScalar(1, s128) when hasNeon and not cssc and bits(1) % 128 == 0
    - scalarSameSizeAs(0, 1) when type(1) == s128 and hasNeon and not cssc
  G_CTLZ, G_CTLZ_ZERO_UNDEF, G_CTTZ, G_CTTZ_ZERO_UNDEF, G_CTPOP:
    - inGpr(1)
    - scalarizeIf(elementBits(1) == 64 and opcode in [G_CTLZ, G_CTLZ_ZERO_UNDEF], 1)
    - neonLanes(1) when opcode == G_CTPOP
    - neonShape(1)
    - clampScalarOrElt(0, element(1), element(1)) when type(1) in [s32, s64] or isNeon(1)
    - lowerIf(type(1) in [s32, s64] or isNeon(1))

  G_ICMP:
    - legalForCartesianProduct([s32], [s32, s64, p0])
    # Selection compares no pointer lanes.
    - asInteger(1) when isVector(1)
    - expandIf(isNeon(1) and element(0) == scalar(elementBits(1)) and predicate == intpred(ne), notEqual)
    - legalIf(isNeon(1) and element(0) == scalar(elementBits(1)))
    - inGpr(1)
    - neonShape(1)
    - clampScalarOrElt(0, scalar(elementBits(1)), scalar(elementBits(1))) when isNeon(1)

  G_VECREDUCE_ADD:
    - legalIf(isNeon(1) and type(0) == element(1))
  G_VECREDUCE_SMIN, G_VECREDUCE_SMAX, G_VECREDUCE_UMIN, G_VECREDUCE_UMAX:
    - legalIf(hasNarrowLanes(1) and type(0) == element(1))
    - lowerIf(lanes(1) == 3 and elementBits(1) < 32 or type(1) == <2 x s64>)
  G_VECREDUCE_ADD, G_VECREDUCE_SMIN, G_VECREDUCE_SMAX, G_VECREDUCE_UMIN, G_VECREDUCE_UMAX:
    - neonShape(1)
  G_VECREDUCE_AND, G_VECREDUCE_OR, G_VECREDUCE_XOR:
    - expandIf(isNeon(1) and bits(1) == 64, reduceWithinWord)
    - neonShape(1) when lanes(1) >= 4 and isPow2(lanes(1)) and elementBits(1) < 8
  G_VECREDUCE_MUL, G_VECREDUCE_AND, G_VECREDUCE_OR, G_VECREDUCE_XOR:
    - fewerElementsIf(isFixedVector(1) and bits(1) > 128 and elementBits(1) in [8, 16, 32, 64], changeTo(1, withLanes(1, 128 / elementBits(1))))
    - fewerElementsIf(isNeon(1) and bits(1) == 128, changeTo(1, withLanes(1, lanes(1) / 2)))

expansions:
  # Selection looks for a constant amount only among those of 64 bits.
  widenConstantAmount: |
    %dst = G_SHL|G_LSHR|G_ASHR %x, %amount
    =>
    if not isConstant(%amount) or unsignedConstant(%amount) > 31:
      keep
    %dst = opcode %x, zext(%amount, s64)

  # `extr` is a funnel shift to the right by a constant.
  extractFromPair: |
    %dst = G_FSHL|G_FSHR %high, %low, %amount
    =>
    if not isConstant(%amount) or unsignedConstant(%amount) % bits(0) == 0:
      decline
    let n = unsignedConstant(%amount)
    if opcode == G_FSHR and type(1) == s64 and n < bits(0):
      keep
    %dst = G_FSHR %high, %low, const(s64, n % bits(0) if opcode == G_FSHR else bits(0) - n % bits(0))

  # Selection makes `usra` only of parts that it knows to be disjoint.
  shiftAndAccumulate: |
    %dst = * %high, rest...
    =>
    %low, %amount = rest if length(rest) == 2 else [%high] + rest
    if not isConstant(%amount) or unsignedConstant(%amount) % elementBits(0) == 0:
      decline
    let n = unsignedConstant(%amount) % elementBits(0)
    let left = n if opcode in [G_FSHL, G_ROTL] else elementBits(0) - n
    %dst = disjoint G_OR G_SHL(%high, left), G_LSHR(%low, elementBits(0) - left)

  absoluteBySelect: |
    %dst = G_ABS %x
    =>
    %dst = G_SELECT G_ICMP(intpred(sgt), %x, 0), %x, G_SUB(0, %x)

  threeWayCompareBySelect: |
    %dst = G_SCMP|G_UCMP %a, %b
    =>
    %isAbove = G_ICMP intpred(sgt) if opcode == G_SCMP else intpred(ugt), %a, %b
    %dst = G_SELECT G_ICMP(intpred(slt) if opcode == G_SCMP else intpred(ult), %a, %b), -1, zext(%isAbove, type(0))

  notEqual: |
    %dst = G_ICMP _, %a, %b
    =>
    %dst = G_XOR G_ICMP:type(0)(intpred(eq), %a, %b), -1

  # Only the division goes lane by lane.
  remainderOfVectors: |
    %dst = G_SREM|G_UREM %a, %b
    =>
    return byQuotient((G_SDIV if opcode == G_SREM else G_UDIV)(%a, %b))

  keepConstantField: |
    %dst = G_SBFX|G_UBFX %x, %start, %width
    =>
    if isConstant(%start) and isConstant(%width):
      keep
    decline

  reverseBitsOfBytes: |
    %dst = G_BITREVERSE %x
    =>
    %dst = G_BITCAST G_BITREVERSE(G_BITCAST:(vector(bits(0) / 8, s8))(G_BSWAP(%x)))

  # `cnt` counts in each byte. The counts are then added across the register, or in pairs up to each lane.
  countByBytes: |
    %dst = G_CTPOP %x
    =>
    if not isVector(1) and (not hasNeon or hasAttribute("noimplicitfloat")):
      decline
    let size = max(bits(1), 64)
    %counts = G_CTPOP G_BITCAST:(vector(size / 8, s8))(%x if isVector(1) else zext(%x, scalar(size)))
    if not isVector(1):
      return zext(G_EXTRACT_VECTOR_ELT(G_UADDLV:<4 x s32>(%counts), 0), type(0))
    for step in range(3, log2(elementBits(1))):
      %counts:vector(size >> (step + 1), scalar(2 << step)) = G_UADDLP %counts
    %dst = %counts
