# Lowerings of indexed accesses, and of copying and filling memory of a known size.
define:
  # How many bytes are moved by one load and one store, before those are legalized in turn.
  bytesAtOnce: 256
  needsLoop(%length): hasCountedLoops and not (isConstant(%length) and unsignedConstant(%length) <= maxInlineBytes)

lowerings:
  G_INDEXED_LOAD: indexedLoad(G_LOAD)
  G_INDEXED_SEXTLOAD: indexedLoad(G_SEXTLOAD)
  G_INDEXED_ZEXTLOAD: indexedLoad(G_ZEXTLOAD)
  G_INDEXED_STORE: indexedStore
  G_MEMCPY, G_MEMCPY_INLINE, G_MEMMOVE: copyInline
  G_MEMSET, G_BZERO: fillInline

intrinsics:
  llvm.memset.inline:
    - expand(fillWithoutOperand)

expansions:
  # For targets that lack the load which leaves the high bits undefined.
  export loadWithZeros: |
    %dst = G_LOAD %address
    =>
    %dst = G_ZEXTLOAD %address :: mem

  export loadThenExtend: |
    %dst = * %address
    =>
    %value:scalar(memBits) = G_LOAD %address :: mem
    %dst = sext(%value, type(0)) if opcode == G_SEXTLOAD else zext(%value, type(0))

  indexedLoad(load): |
    %dst, %moved = * %base, %offset, movesFirst
    =>
    %moved = G_PTR_ADD %base, %offset
    %dst = load %moved if movesFirst != 0 else %base :: mem

  indexedStore: |
    %moved = G_INDEXED_STORE %value, %base, %offset, movesFirst
    =>
    %moved = G_PTR_ADD %base, %offset
    G_STORE %value, %moved if movesFirst != 0 else %base :: mem

  inlineLength(%length): |
    if not isConstant(%length):
      refuse "its length is not a constant, and the target has no library call for it"
    if unsignedConstant(%length) > maxInlineBytes:
      refuse "it is longer than " + maxInlineBytes + " bytes, and the target has no library call for it"
    return unsignedConstant(%length)

  # A move reads everything before it writes, since its two sides may overlap.
  copyInline: |
    G_MEMCPY|G_MEMCPY_INLINE|G_MEMMOVE %to, %from, %length
    =>
    if needsLoop(%length):
      return copyInLoop
    let size = inlineLength(%length)
    let step = max(size, 1) if opcode == G_MEMMOVE else bytesAtOnce
    for offset in range(0, size, step):
      let t = scalar(8 * min(step, size - offset))
      %bytes:t = G_LOAD G_PTR_ADD(%from, offset) :: memPart(offset, t, 1)
      G_STORE %bytes, G_PTR_ADD(%to, offset) :: memPart(offset, t)

  fillInline: |
    G_MEMSET|G_MEMSET_INLINE|G_BZERO %to, operands...
    =>
    %length = operands[1] if opcode != G_BZERO else operands[0]
    if needsLoop(%length):
      return fillInLoop(%to, trunc(operands[0], s8) if opcode != G_BZERO else const(s8, 0), %length)
    let size = inlineLength(%length)
    %fill = zext(trunc(operands[0], s8), word) if opcode != G_BZERO else const(word, 0)
    %fill = G_MUL(%fill, splatBits(1, 8, registerBits)) if size > 1 else anyext(trunc(%fill, s8), word)
    for offset in range(0, size, bytesAtOnce):
      let t = scalar(8 * min(bytesAtOnce, size - offset))
      %bytes = cast(splat(vector(roundUp(bits(t), registerBits) / registerBits, word), %fill), t)
      G_STORE %bytes, G_PTR_ADD(%to, offset) :: memPart(offset, t)

  # The intrinsic has no memory operand, so nothing is known of the alignment.
  fillWithoutOperand: |
    * %to, %byte, %length, volatile
    =>
    let size = inlineLength(%length)
    %fill = zext(trunc(%byte, s8), word)
    for offset in range(0, size):
      G_STORE %fill, G_PTR_ADD(%to, offset) :: access("store" if volatile == 0 else "volatile store", s8, 1, addressSpace(%to))
