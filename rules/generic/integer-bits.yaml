# Lowerings of shifts, rotations, bit fields, bit counts and reversals.
define:
  # Lanes of `width` bits, or a word if the target would only widen them and then mask at every shift.
  workingType(t, width): >-
    withElement(t, scalar(width)) if isVector(t) or width >= registerBits or isLegal(G_ADD, scalar(width)) else word

lowerings:
  G_SEXT_INREG: signExtendByShifts
  G_FSHL, G_FSHR: funnelShift
  G_ROTL, G_ROTR: rotate
  G_SBFX, G_UBFX: bitField
  G_CTLZ, G_CTLZ_ZERO_UNDEF: countLeadingZeros
  G_CTTZ, G_CTTZ_ZERO_UNDEF: countTrailingZeros
  G_CTPOP: countOnes
  G_BSWAP: reverseBytes
  G_BITREVERSE: reverseBits
  G_SELECT: selectByMask

expansions:
  signExtendByShifts: |
    %dst = G_SEXT_INREG %x, width
    =>
    %dst = G_ASHR G_SHL(%x, elementBits(0) - width), elementBits(0) - width

  # A scalar shifted by a constant is its own bits in another place, and only the words that are used get computed.
  export shiftByMovingBits: |
    %dst = G_SHL|G_LSHR|G_ASHR %x, %amount
    =>
    if not isConstant(%amount):
      decline
    let n = unsignedConstant(%amount)
    if n >= bits(0):
      %dst = undef(type(0))
    elif n == 0:
      %dst = %x
    elif opcode == G_SHL:
      %dst = pack(type(0), const(scalar(n), 0), %x)
    else:
      %dst = extended(slice(%x, n, scalar(bits(0) - n)), type(0), opcode == G_ASHR)

  # `%amount` modulo the width of `t`, in a type that can hold that width.
  amountWithin(t, %amount): |
    let width = elementBits(t)
    let holder = withElement(t, scalar(max(log2(width) + 1, min(registerBits, elementBits(%amount)))))
    if not isVector(t) and not isLegal(G_SHL, t, holder):
      let holder = scalar(max(log2(width) + 1, registerBits))
    if isPow2(width):
      return G_AND(anyext(%amount, holder) if elementBits(%amount) >= log2(width) else zext(%amount, holder), width - 1)
    if elementBits(%amount) < elementBits(holder):
      %amount = zext(%amount, holder)
    return trunc(G_UREM(%amount, width), holder)

  # The funnel shift of `%high` and `%low`, by two plain shifts.
  funnel(isLeft, %high, %low, %amount): |
    let width = elementBits(%high)
    if width == 1:
      return %high if isLeft else %low
    %amount = amountWithin(%high, %amount)
    let forward = G_SHL if isLeft else G_LSHR
    let backward = G_LSHR if isLeft else G_SHL
    %own, %other = [%high, %low] if isLeft else [%low, %high]
    if isConstant(%amount):
      if constant(%amount) == 0:
        return %own
      return G_OR(forward(%own, %amount), backward(%other, G_SUB(width, %amount)))
    ; The other way goes in two steps, since a shift by the whole width would be poison.
    %rest = G_XOR(%amount, width - 1) if isPow2(width) else G_SUB(width - 1, %amount)
    return G_OR(forward(%own, %amount), backward(backward(%other, const(%amount, 1)), %rest))

  funnelShift: |
    %dst = G_FSHL|G_FSHR %high, %low, %amount
    =>
    let reverse = G_FSHR if opcode == G_FSHL else G_FSHL
    let width = elementBits(0)
    if not (isPow2(width) and isLegal(reverse, 0, 1)):
      %dst = funnel(opcode == G_FSHL, %high, %low, %amount)
    elif isConstant(%amount) and constant(%amount) % width == 0:
      %dst = %high if opcode == G_FSHL else %low
    elif isConstant(%amount):
      %dst = reverse %high, %low, G_SUB(width, G_AND(%amount, width - 1))
    elif opcode == G_FSHL:
      ; One step the other way, and then width - 1 - amount more.
      %dst = G_FSHR G_LSHR(%high, 1), G_FSHR(%high, %low, const(1, 1)), G_XOR(%amount, -1)
    else:
      %dst = G_FSHL G_FSHL(%high, %low, const(1, 1)), G_SHL(%low, 1), G_XOR(%amount, -1)

  rotate: |
    %dst = G_ROTL|G_ROTR %x, %amount
    =>
    let isLeft = opcode == G_ROTL
    let width = elementBits(0)
    let canNegate = isPow2(width) and elementBits(1) >= log2(width)
    if isLegal(G_FSHL if isLeft else G_FSHR, 0, 1):
      %dst = (G_FSHL if isLeft else G_FSHR) %x, %x, %amount
    elif canNegate and isLegal(G_ROTR if isLeft else G_ROTL, 0, 1):
      %dst = (G_ROTR if isLeft else G_ROTL) %x, G_SUB(0, %amount)
    elif canNegate and isLegal(G_FSHR if isLeft else G_FSHL, 0, 1):
      %dst = (G_FSHR if isLeft else G_FSHL) %x, %x, G_SUB(0, %amount)
    elif isPow2(width) and width > 1:
      %forward = amountWithin(%x, %amount)
      %backward = G_AND G_SUB(0, %forward), width - 1
      %dst = G_OR G_SHL(%x, %forward if isLeft else %backward), G_LSHR(%x, %backward if isLeft else %forward)
    else:
      %dst = funnel(isLeft, %x, %x, %amount)

  # The field goes to the top, and from there to the bottom. An empty one is zero.
  bitField: |
    %dst = G_SBFX|G_UBFX %x, %start, %width
    =>
    let count = scalar(max(registerBits, log2(elementBits(0)) + 1))
    let count = withElement(1, count)
    %start, %width = zext(%start, count), zext(%width, count)
    %down = G_SUB elementBits(0), %width
    %up = G_SUB %down, %start
    if isVector(0) and not isVector(1):
      %up, %down = splat(withElement(0, count), %up), splat(withElement(0, count), %down)
    %field = (G_ASHR if opcode == G_SBFX else G_LSHR) G_SHL(%x, %up), %down
    %dst = G_SELECT G_ICMP(intpred(eq), %width, 0), 0, %field

  # The count for a nonzero operand, or the width for zero.
  countOrWidth(ofNonzero): |
    %dst = * %x
    =>
    %count:type(0) = ofNonzero %x
    %dst = G_SELECT G_ICMP(intpred(eq), %x, 0), elementBits(1), %count

  countLeadingZeros: |
    %dst = G_CTLZ|G_CTLZ_ZERO_UNDEF %x
    =>
    if opcode == G_CTLZ_ZERO_UNDEF and isLegal(G_CTLZ, 0, 1):
      return G_CTLZ:type(0)(%x)
    if opcode == G_CTLZ and isLegal(G_CTLZ_ZERO_UNDEF, 0, 1):
      return countOrWidth(G_CTLZ_ZERO_UNDEF)
    ; Set every bit below the highest, and count those that stay clear.
    %x = zext(%x, workingType(1, elementBits(1)))
    for step in range(0, log2(nextPow2(elementBits(1)))):
      %x = G_OR %x, G_LSHR(%x, 1 << step)
    %dst = G_SUB elementBits(1), G_CTPOP:type(0)(trunc(%x, type(1)))

  countTrailingZeros: |
    %dst = G_CTTZ|G_CTTZ_ZERO_UNDEF %x
    =>
    if opcode == G_CTTZ_ZERO_UNDEF and isLegal(G_CTTZ, 0, 1):
      return G_CTTZ:type(0)(%x)
    if opcode == G_CTTZ and isLegal(G_CTTZ_ZERO_UNDEF, 0, 1):
      return countOrWidth(G_CTTZ_ZERO_UNDEF)
    if isLegal(G_CTLZ, 0, 1) and isLegal(G_BITREVERSE, 1):
      return G_CTLZ:type(0)(G_BITREVERSE(%x))
    %belowLowest = G_AND G_XOR(%x, -1), G_ADD(%x, -1)
    if isLegal(G_CTLZ, 0, 1) and not isLegal(G_CTPOP, 0, 1):
      return G_SUB(elementBits(1), G_CTLZ:type(0)(%belowLowest))
    %dst = G_CTPOP %belowLowest

  # Sums of 2, 4 and 8 bits in place, and then of the bytes.
  countOnes: |
    %dst = G_CTPOP %x
    =>
    let width = max(8, nextPow2(elementBits(1)))
    if width > 128:
      refuse "the count would not fit in a byte"
    %x = zext(%x, workingType(1, width))
    %x = G_SUB %x, G_AND(G_LSHR(%x, 1), splatBits(0x55, 8, width))
    %x = G_ADD G_AND(%x, splatBits(0x33, 8, width)), G_AND(G_LSHR(%x, 2), splatBits(0x33, 8, width))
    %x = G_AND G_ADD(%x, G_LSHR(%x, 4)), splatBits(0x0F, 8, width)
    if isLegal(G_MUL, %x):
      %x = G_MUL %x, splatBits(1, 8, width)
    else:
      for step in range(3, log2(width)):
        %x = G_ADD %x, G_SHL(%x, 1 << step)
    %dst = zext(G_AND(G_LSHR(%x, width - 8), 0xFF), type(0))

  # Swaps neighbouring groups of `size` bits among the low `width`.
  swapGroups(%x, size, width): |
    if 2 * size == elementBits(%x):
      return G_OR(G_SHL(%x, size), G_LSHR(%x, size))
    let lowGroups = splatBits(ones(size), 2 * size, width)
    return G_OR(G_SHL(G_AND(%x, lowGroups), size), G_AND(G_LSHR(%x, size), lowGroups))

  # Reverses the order of groups of `1 << from` bits, within groups of `1 << to` bits.
  reversed(%x, from, to, width): |
    for step in range(from, to):
      %x = swapGroups(%x, 1 << step, width)
    return %x

  reverseBytes: |
    %dst = G_BSWAP %x
    =>
    let width = nextPow2(elementBits(0))
    %wide = reversed(anyext(%x, workingType(0, width)), 3, log2(width), width)
    %dst = trunc(G_LSHR(%wide, width - elementBits(0)), type(0))

  reverseBits: |
    %dst = G_BITREVERSE %x
    =>
    let width = nextPow2(elementBits(0))
    %wide = anyext(%x, withElement(0, scalar(width)))
    %wide = anyext(G_BSWAP(%wide) if width > 8 else %wide, workingType(0, width))
    %wide = reversed(%wide, 0, min(3, log2(width)), width)
    %dst = trunc(G_LSHR(%wide, width - elementBits(0)), type(0))

  # b ^ ((a ^ b) & mask). Both are frozen, or poison in the one not chosen would get through.
  selectByMask: |
    %dst = G_SELECT %condition, %a, %b
    =>
    let integer = withElement(0, scalar(elementBits(0)))
    %truth = trunc(%condition, truthsOf(1))
    %mask = sext(%truth, integer) if isVector(1) else splat(integer, sext(%truth, element(integer)))
    %a, %b = G_FREEZE(cast(%a, integer)), G_FREEZE(cast(%b, integer))
    %dst = cast(G_XOR(%b, G_AND(G_XOR(%a, %b), %mask)), type(0))
