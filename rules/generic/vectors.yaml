# Lowerings of operations on fixed vectors. Shuffles, element access and reductions have built-in ones.
lowerings:
  G_EXTRACT_SUBVECTOR: extractSubvector
  G_INSERT_SUBVECTOR: insertSubvector
  G_VECTOR_COMPRESS: compress

expansions:
  # An operation that treats all bits alike needs no lanes. But values that are at hand lane by lane stay that way.
  export onPackedLanes: |
    %dst = * operands...
    =>
    if anyOf(operands, hasSeparateLanes(it)):
      decline
    let packed = []
    for %operand in operands:
      let packed = packed + [cast(%operand, scalar(bits(0))) if isVector(%operand) else %operand]
    %dst = cast(opcode(packed), type(0))

  # The built-in lowering for a constant index, which takes no instruction of its own.
  export elementAtConstant: |
    %dst = G_EXTRACT_VECTOR_ELT|G_INSERT_VECTOR_ELT %vector, operands...
    =>
    %index = operands[length(operands) - 1]
    if not isConstant(%index) or isScalable(%vector):
      decline
    let lane = element(%vector)
    if unsignedConstant(%index) >= lanes(%vector):
      %dst = undef(type(0))
    elif opcode == G_EXTRACT_VECTOR_ELT:
      %dst = anyext(slice(%vector, unsignedConstant(%index) * bits(lane), lane), type(0))
    else:
      %dst = insert(%vector, trunc(operands[0], lane), unsignedConstant(%index) * bits(lane))

  # Small lanes that are at hand one by one are put in lanes of `wide`, rather than packed only to be picked apart.
  export inLanesOf(wide): |
    %dst = G_EXTRACT_VECTOR_ELT|G_INSERT_VECTOR_ELT %vector, %a, %b
    =>
    if not hasSeparateLanes(%vector) or elementBits(%vector) >= bits(wide) or lanes(%vector) > 16:
      decline
    %vector = anyext(%vector, withElement(%vector, wide))
    if opcode == G_EXTRACT_VECTOR_ELT:
      %dst = trunc(G_EXTRACT_VECTOR_ELT(%vector, %a), type(0))
    else:
      %dst = trunc(G_INSERT_VECTOR_ELT(%vector, anyext(%a, wide), %b), type(0))

  extractSubvector: |
    %dst = G_EXTRACT_SUBVECTOR %vector, first
    =>
    %dst = slice(%vector, first * elementBits(0), type(0))

  insertSubvector: |
    %dst = G_INSERT_SUBVECTOR %vector, %part, first
    =>
    %dst = insert(%vector, %part, first * elementBits(0))

  # Each chosen lane is inserted at the count of those before it.
  compress: |
    %dst = G_VECTOR_COMPRESS %vector, %mask, %rest
    =>
    let lanes = split(%vector, element(0))
    let truths = split(trunc(%mask, truthsOf(0)), s1)
    %dst, %count = %rest, const(indexType, 0)
    for i in range(0, lanes(0)):
      %dst = G_SELECT truths[i], G_INSERT_VECTOR_ELT(%dst, lanes[i], %count), %dst
      %count = G_ADD %count, zext(truths[i], indexType)
