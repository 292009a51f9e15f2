# Integer arithmetic. What is not here goes by the generic rules: lane by lane, in dwords, and then lowered.
define:
  widestDivision: 64
  # Pairs of 16-bit lanes have their own instructions.
  inPackedPairs(i): vop3p and clampMaxNumElementsStrict(i, s16, 2)
  legalForHalves: 16-bit-insts and legalFor(s16) or vop3p and legalFor(<2 x s16>) or inPackedPairs(0)

opcodes:
  G_ADD, G_SUB, G_MUL, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABS:
    - legalFor(s32)
    - legalForHalves
  G_ADD, G_SUB, G_MUL:
    - legalFor(s64) when gfx12-insts
  G_SMIN, G_SMAX, G_UMIN, G_UMAX:
    - legalFor(s64) when gfx1250-insts
    - lowerIf(isScalar(0) and bits(0) > 32)

  G_UMULH, G_SMULH:
    - legalFor(s32)
  G_MUL, G_UMULH:
    - expandIf(isScalar(0) and bits(0) > 32 and bits(0) % 32 == 0, productByMultiplyAdd) when mad-64-32

  G_UADDO, G_USUBO, G_UADDE, G_USUBE, G_SADDE, G_SSUBE:
    - legalFor([s32, s1], [s32, s32])
    - clampScalar(1, s1, s1)
  G_SADDO, G_SSUBO:
    - lowerIf(isScalar(0) and bits(0) > 32 and bits(0) % 32 == 0)
    - lowerFor(s16) when 16-bit-insts

  G_UADDSAT, G_USUBSAT:
    - legalFor(s32) when int-clamp-insts
    - legalForHalves
  G_SADDSAT, G_SSUBSAT:
    - legalFor(s32) when add-no-carry-insts
    - legalForHalves when add-no-carry-insts
    - lowerFor(s16) when 16-bit-insts
  G_USHLSAT, G_SSHLSAT:
    - lowerFor(s16) when 16-bit-insts

  G_UDIV, G_UREM, G_UDIVREM:
    - expandFor(divisionByConstant, s32, s64)
    - expandFor(divisionByReciprocal, s32, s64)

  G_AND, G_OR, G_XOR:
    - legalFor(s1, s16, s32, s64, <2 x s16>, <4 x s16>, <2 x s32>)
    - clampMaxNumElements(0, s32, 2)
    - alignNumElementsTo(0, s16, 2)
    - clampMaxNumElements(0, s16, 4)
    - widenScalarToNextMultipleOf(0, 32)
    - maxScalar(0, s64)

  G_SHL, G_LSHR, G_ASHR:
    - legalFor([s32, s32], [s64, s32])
    - legalFor([s16, s16]) when 16-bit-insts
    - legalFor([<2 x s16>, <2 x s16>]) when vop3p
    - inPackedPairs(0)
    - clampScalar(1, s16, s16) when 16-bit-insts and type(0) == s16
    - clampScalar(1, s32, s32)
    - expandIf(isScalar(0) and bits(0) > 32, shiftByMovingBits)
    - isScalar(0) and bits(0) > 32 and (widenScalarToNextMultipleOf(0, 64) or maxScalar(0, s64))

  G_SEXT_INREG:
    - legalFor(s32, s64)
    - lowerFor(<2 x s16>) when vop3p
    - inPackedPairs(0)

  G_FSHR:
    - legalFor([s32, s32])
  G_FSHL, G_FSHR, G_ROTL, G_ROTR:
    - clampScalar(1, s32, s32) when type(0) == s32
    - lowerFor([<2 x s16>, <2 x s16>]) when vop3p
    - inPackedPairs(0)

  G_SBFX, G_UBFX:
    - legalFor([s32, s32], [s64, s32])
    - clampScalar(1, s32, s32)

  G_BSWAP:
    - legalFor(s32)
    - legalFor(s16, <2 x s16>) when 16-bit-insts
    - clampMaxNumElementsStrict(0, s16, 2) when 16-bit-insts
  G_BITREVERSE:
    - legalFor(s32, s64)

  G_CTPOP, G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF:
    - legalFor([s32, s32], [s32, s64])
  G_CTLZ:
    - expandFor(countByFinding(G_AMDGPU_FFBH_U32), [s32, s32], [s32, s64])
  G_CTTZ:
    - expandFor(countByFinding(G_AMDGPU_FFBL_B32), [s32, s32], [s32, s64])
  G_CTPOP, G_CTLZ, G_CTTZ, G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF:
    - clampScalar(0, s32, s32)
    - isScalar(1) and bits(1) > 32 and (widenScalarToNextMultipleOf(1, 64) or maxScalar(1, s64))

  G_ICMP:
    - legalIf(type(0) in [s1, s32] and (type(1) in [s32, s64] or isPointer(1) and bits(1) <= 64))
    - expandIf(real-true16 and type(1) == s16, testBitByOrder)
    - legalFor([s1, s16]) when 16-bit-insts
    - isScalar(1) and bits(1) > 32 and (widenScalarToNextMultipleOf(1, 64) or maxScalar(1, s64))

expansions:
  # LLVM's next pass would make this a truncation of half a register, which it cannot select.
  testBitByOrder: |
    %dst = G_ICMP predicate, %x, %y
    =>
    if not (isConstant(%y) and [predicate, constant(%y)] in [[intpred(ne), 0], [intpred(eq), 1]] and leadingZeros(%x) == 15):
      decline
    %dst = G_ICMP intpred(ugt), %x, 0

  # The hardware gives -1 for zero.
  countByFinding(find): |
    %dst = G_CTLZ|G_CTTZ %x
    =>
    %dst = G_UMIN find:s32(%x), bits(1)

  # Column by column, with a 64-bit sum and a count of its carries.
  productByMultiplyAdd: |
    %dst = G_MUL|G_UMULH %a, %b
    =>
    let n = bits(0) / 32
    let columns = n if opcode == G_MUL else 2 * n
    let as = split(%a, s32)
    let bs = split(%b, s32)
    let aLength = n - leadingZeros(%a) / 32
    let bLength = n - leadingZeros(%b) / 32
    let aStart = trailingZeros(%a) / 32
    let bStart = trailingZeros(%b) / 32
    let digits = []
    %sum = const(s64, 0)
    for column in range(0, columns):
      let rows = range(max(aStart, column - bLength + 1), min(aLength, column - bStart + 1))
      %carries = const(s32, 0)
      for i in rows:
        if column == columns - 1 and length(rows) <= 2:
          %sum = anyext(G_ADD(trunc(%sum, s32), G_MUL(as[i], bs[column - i])), s64)
        else:
          let canCarry = column < columns - 2 and leadingZeros(%sum) < 32
          %sum:s64, %carry:s1 = G_AMDGPU_MAD_U64_U32 as[i], bs[column - i], %sum
          if canCarry:
            %carries = G_UADDE %carries, 0, %carry
      let digits = digits + [trunc(%sum, s32)]
      %sum = pack(s64, slice(%sum, 32, s32), %carries if column < columns - 2 else undef(s32))
    %dst = slice(pack(scalar(32 * columns), digits), 32 * (columns - n), type(0))

  # 2^32 / %x, from below.
  reciprocal32(%x): |
    %inverse:s32 = G_AMDGPU_RCP_IFLAG G_UITOFP:s32(%x)
    return G_FPTOUI:s32(G_FMUL(%inverse, 0x1.fffffcp+31))

  # 2^64 / %x, from below. The float's upper and lower dwords are converted separately.
  reciprocal64(%x): |
    %low, %high = split(%x, s32)
    %lowFloat:s32 = G_UITOFP %low
    %inverse:s32 = G_AMDGPU_RCP_IFLAG G_FMAD(G_UITOFP:s32(%high), 0x1p+32, %lowFloat)
    %scaled = G_FMUL %inverse, 0x1.fffff8p+63
    %upper = G_INTRINSIC_TRUNC G_FMUL(%scaled, 0x1p-32)
    return pack(s64, G_FPTOUI:s32(G_FMAD(%upper, -0x1p+32, %scaled)), G_FPTOUI:s32(%upper))

  # Newton's method sharpens the hardware's reciprocal until the quotient is at most two too small.
  divisionByReciprocal: |
    results... = G_UDIV|G_UREM|G_UDIVREM %dividend, %divisor
    =>
    %inverse = reciprocal32(%divisor) if bits(0) == 32 else reciprocal64(%divisor)
    %negated = G_SUB 0, %divisor
    for step in range(0, bits(0) / 32):
      %inverse = G_ADD %inverse, G_UMULH(%inverse, G_MUL(%negated, %inverse))
    %quotient = G_UMULH %dividend, %inverse
    %remainder = G_SUB %dividend, G_MUL(%quotient, %divisor)
    for correction in range(0, 2):
      %isShort = G_ICMP intpred(uge), %remainder, %divisor
      %quotient = G_SELECT %isShort, G_ADD(%quotient, 1), %quotient
      %remainder = G_SELECT %isShort, G_SUB(%remainder, %divisor), %remainder
    return wanted(%quotient, %remainder)
