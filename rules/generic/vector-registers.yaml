# Rules and expansions for targets that have vector registers, so that nothing goes lane by lane which need not.
define:
  hasByteLanes(t): isFixedVector(t) and elementBits(t) in [8, 16, 32, 64]
  # For a target whose instructions double or halve the lanes between a register of `narrowBits` and one of twice as many.
  # The narrow side, at index `i`, is split into such registers, and each is converted a step at a time.
  export convertInSteps(i, narrowBits): >-
    hasByteLanes(0) and hasByteLanes(1) and clampMaxNumElements(i, element(i), narrowBits / elementBits(i))
  # The high half of a product of small lanes is a part of the product of wider ones.
  export highProductInWiderLanes(widestBits): >-
    isFixedVector(0) and 2 * elementBits(0) <= widestBits and minScalarOrElt(0, scalar(nextPow2(2 * elementBits(0))))

expansions:
  # (a & mask) | (b & ~mask), which selection knows as one instruction.
  export selectByComplement: |
    %dst = G_SELECT %condition, %a, %b
    =>
    let integer = withElement(0, scalar(elementBits(0)))
    %truth = trunc(%condition, withElement(1, s1))
    %mask = sext(%truth, integer) if isVector(1) else splat(integer, sext(%truth, element(integer)))
    %dst = cast(G_OR(whereSet(%mask, cast(%a, integer)), whereSet(G_XOR(%mask, -1), cast(%b, integer))), type(0))

  # Unless it is frozen, poison in the value that is not chosen would get through.
  whereSet(%mask, %x): |
    return G_AND(%x if isConstant(%x) else G_FREEZE(%x), %mask)

  # A true lane is -1, so the two comparisons change places.
  export threeWayCompareByMasks: |
    %dst = G_SCMP|G_UCMP %a, %b
    =>
    %isAbove = G_ICMP intpred(sgt) if opcode == G_SCMP else intpred(ugt), %a, %b
    %isBelow = G_ICMP intpred(slt) if opcode == G_SCMP else intpred(ult), %a, %b
    %dst = sext(G_SUB(sext(%isBelow, type(1)), sext(%isAbove, type(1))), type(0))

  # A bitwise reduction folds a word onto its own low half.
  export reduceWithinWord: |
    %dst = G_VECREDUCE_AND|G_VECREDUCE_OR|G_VECREDUCE_XOR %vector
    =>
    if hasSeparateLanes(%vector):
      decline
    let combine = G_AND if opcode == G_VECREDUCE_AND else G_OR if opcode == G_VECREDUCE_OR else G_XOR
    %bits = G_BITCAST:(scalar(bits(1)))(%vector)
    for step in range(1, log2(lanes(1)) + 1):
      %bits = combine %bits, G_LSHR(%bits, bits(1) >> step)
    %dst = anyext(trunc(%bits, element(1)), type(0))

  # At a constant index, only one register of a long vector changes.
  export insertInRegisterOf(partBits): |
    %dst = G_INSERT_VECTOR_ELT %vector, %lane, %index
    =>
    if not isConstant(%index) or unsignedConstant(%index) >= lanes(0) or hasSeparateLanes(%vector):
      decline
    let part = withLanes(0, partBits / elementBits(0))
    let offset = unsignedConstant(%index) / lanes(part) * partBits
    %changed = G_INSERT_VECTOR_ELT slice(%vector, offset, part), %lane, const(2, unsignedConstant(%index) % lanes(part))
    %dst = insert(%vector, %changed, offset)

  # Vectors that are too short for a register of their own are lanes of a longer one.
  export concatenateAsLanes: |
    %dst = G_CONCAT_VECTORS parts...
    =>
    if anyOf(parts, hasSeparateLanes(it) or definedBy(it) in [G_TRUNC, G_ZEXT, G_SEXT, G_ANYEXT]):
      decline
    let lanes = []
    for %part in parts:
      let lanes = lanes + [cast(%part, scalar(bits(1)))]
    %dst = cast(G_FREEZE(pack(vector(length(parts), scalar(bits(1))), lanes)), type(0))
