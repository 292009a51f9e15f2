# The opcodes that LLVM 23 adds, for the targets that lack them.
lowerings:
  G_CTLS: countSignCopies
  G_CLMUL: multiplyWithoutCarries
  G_FPEXTLOAD: loadThenWidenFloat
  G_FPTRUNCSTORE: roundThenStore
  G_MEMSET_INLINE: fillInline

define:
  unorderedPredicates: >-
    [floatpred(uno), floatpred(ueq), floatpred(ugt), floatpred(uge), floatpred(ult), floatpred(ule), floatpred(une),
     floatpred(true)]

opcodes:
  G_CTLS, G_CLMUL, G_FPEXTLOAD, G_FPTRUNCSTORE, G_MEMSET_INLINE:
    - lower()
  G_STRICT_FCMP, G_STRICT_FCMPS:
    - scalarize(1)
    - expandIf(not isScalable(1), compareAndRaise)
  G_ATOMICRMW_FMAXIMUMNUM, G_ATOMICRMW_FMINIMUMNUM:
    - unsupported("the target has no such atomic operation; LLVM's atomic-expand pass makes a loop of it in the IR")

expansions:
  countSignCopies: |
    %dst = G_CTLS %x
    =>
    %zeros:type(0) = G_CTLZ G_XOR(%x, G_ASHR(%x, elementBits(1) - 1))
    %dst = G_SUB %zeros, 1

  multiplyWithoutCarries: |
    %dst = G_CLMUL %x, %y
    =>
    let top = elementBits(0) - 1
    %sum = const(type(0), 0)
    for at in range(0, top + 1):
      %sum = G_XOR %sum, G_AND(G_SHL(%x, at), G_ASHR(G_SHL(%y, top - at), top))
    %dst = %sum

  # Only a NaN raises anything, so none gets to the comparison. Where it must be invalid, infinity minus infinity is.
  compareAndRaise: |
    %dst = G_STRICT_FCMP|G_STRICT_FCMPS order, %x, %y
    =>
    %isUnordered = G_OR G_IS_FPCLASS(%x, 3), G_IS_FPCLASS(%y, 3)
    %plain = G_FCMP order, G_SELECT(%isUnordered, 0, %x), G_SELECT(%isUnordered, 0, %y)
    %holds = G_SELECT %isUnordered, (1 if order in unorderedPredicates else 0), %plain
    if not hasFlag("nofpexcept"):
      %isInvalid = %isUnordered if opcode == G_STRICT_FCMPS else G_OR(G_IS_FPCLASS(%x, 1), G_IS_FPCLASS(%y, 1))
      %raising:s32 = strict G_SELECT %isInvalid, 0x7F800000, 0
      %ignored = strict G_STRICT_FSUB %raising, %raising
    %dst = zext(%holds, type(0))

  loadThenWidenFloat: |
    %dst = G_FPEXTLOAD %address
    =>
    %narrow:withElement(0, scalar(memBits / lanes(0))) = G_LOAD %address :: mem
    %dst = G_FPEXT %narrow

  roundThenStore: |
    G_FPTRUNCSTORE %value, %address
    =>
    %narrow:withElement(0, scalar(memBits / lanes(0))) = G_FPTRUNC %value
    G_STORE %narrow, %address :: mem
