# The types that registers hold, and the instructions that only make or move values.
define:
  # A vector that fills a D or Q register.
  fillsVectorRegister(t): fp-armv8 and isFixedVector(t) and bits(t) in [64, 128] and element(t) in [s8, s16, s32, s64, p0]
  isNeon(t): hasNeon and fillsVectorRegister(t)
  isNeonInteger(t): isNeon(t) and not hasPointers(t)
  isSve(t): isScalable(t) and bits(t) == 128 and element(t) in [s8, s16, s32, s64]
  isGpr(t): type(t) in [s8, s16, s32, s64]
  hasAddressableLanes(t): isFixedVector(t) and elementBits(t) in [8, 16, 32, 64]
  isShortVector(t): hasNeon and type(t) in [<2 x s8>, <4 x s8>, <2 x s16>]

  # Rules that bring a vector to a D or Q register by its number of lanes alone.
  neonLanes(i): hasNeon and isFixedVector(i) and elementBits(i) in [8, 16, 32, 64] and (
    clampMaxNumElements(i, element(i), 128 / elementBits(i))
    or clampMinNumElements(i, element(i), max(nextPow2(lanes(i)), 64 / elementBits(i))))
  # The same for integers, whose lanes may also grow.
  neonShape(i): hasNeon and isFixedVector(i) and elementBits(i) <= 64 and (
    minScalarOrElt(i, scalar(max(8, nextPow2(elementBits(i)), 64 / nextPow2(lanes(i))))) or neonLanes(i))
  namedRegisters: '[["sp", $sp, s64]] + ([["x18", $x18, s64], ["w18", $w18, s32]] if reserve-x18 else [])'
  inGpr(i): minScalar(i, s32)

opcodes:
  G_CONSTANT:
    - legalIf(isGpr(0) or type(0) == p0)

  # Nothing can take such a vector apart again.
  G_FREEZE, G_CONSTANT_FOLD_BARRIER:
    - bitcastIf(type(0) == <2 x s8>, changeTo(0, s16))
  G_IMPLICIT_DEF, G_FREEZE, G_CONSTANT_FOLD_BARRIER:
    - legalIf(isGpr(0) or type(0) == p0 or isNeon(0) or isShortVector(0) or isScalable(0))
  G_PHI:
    - legalIf(type(0) in [s16, s32, s64] or isPointer(0) or isNeon(0))
  G_FREEZE, G_CONSTANT_FOLD_BARRIER, G_PHI:
    - inGpr(0)
    - neonShape(0)

  G_SELECT:
    - legalForCartesianProduct([s32, s64, p0], [s32])
    - inGpr(0)
    - neonShape(0)
    - expandIf(isNeon(0), selectByComplement)

  G_BRCOND:
    - legalFor(s32)

  G_TRUNC:
    - legalIf(isScalar(0))
    - legalIf(isNeon(0) and bits(1) == 2 * bits(0) and bits(1) == 128)
    - convertInSteps(0, 64) when hasNeon
    - fewerElementsIf(bits(1) > 128 and isFixedVector(1) and elementBits(1) in [16, 32, 64], changeTo(1, withLanes(1, 128 / elementBits(1))))
  G_ANYEXT, G_ZEXT, G_SEXT:
    - legalIf(isGpr(0) and isGpr(1))
    - legalIf(isNeon(1) and bits(0) == 2 * bits(1) and bits(0) == 128)
    - convertInSteps(1, 64) when hasNeon
    - fewerElementsIf(bits(0) > 128 and isFixedVector(0) and elementBits(0) in [16, 32, 64], changeTo(0, withLanes(0, 128 / elementBits(0))))

  G_BITCAST:
    - legalIf((isNeon(0) or isScalar(0) or isShortVector(0)) and (isNeon(1) or isScalar(1) or isShortVector(1)) and bits(0) >= 32)
    - legalIf(isSve(0) and isSve(1))
    - legalIf((fillsVectorRegister(0) or isScalar(0)) and (fillsVectorRegister(1) or isScalar(1))) when not hasNeon

  # Without NEON, the parts of a vector register are reached only in memory.
  G_MERGE_VALUES:
    - expandFor(mergeThroughStack, [s128, s64]) when fp-armv8 and not hasNeon
    - legalFor([s64, s32], [s128, s64])
  G_BUILD_VECTOR:
    - expandIf(fillsVectorRegister(0), buildOnStack) when not hasNeon
  G_UNMERGE_VALUES:
    - expandIf(isScalar(0) and bits(0) % 8 == 0 and (fillsVectorRegister(1) or type(1) == s128), unmergeThroughStack)
      when fp-armv8 and not hasNeon
    # There a `G_BITCAST` moves the lanes, so it cannot serve to cut a vector elsewhere.
    - expandIf(isScalar(0) and bits(0) % 8 == 0 and isNeon(1) and bits(0) > elementBits(1), unmergeThroughStack) when isBigEndian
    - legalFor([s64, s128], [s8, <4 x s8>], [s16, <2 x s16>])
    - legalIf(isNeon(1) and element(0) == element(1))
  G_BUILD_VECTOR:
    - legalIf(isNeon(0))
  G_CONCAT_VECTORS:
    - legalIf(isNeon(0) and isNeon(1))
    - expandIf(isNeon(0) and bits(1) == 32, concatenateAsLanes)
  G_EXTRACT:
    - legalForCartesianProduct([s16, s32, s64, p0], [s32, s64, s128, p0])
  G_INSERT:
    - legalForCartesianProduct([s32, s64, p0], [s8, s16, s32])
  G_SPLAT_VECTOR:
    - legalFor([<vscale x 4 x s32>, s32], [<vscale x 2 x s64>, s64])

  G_EXTRACT_VECTOR_ELT:
    - clampScalar(2, s64, s64)
    - expandIf(isNeon(1) and type(0) == element(1), extractLane)
    - expand(elementAtConstant)
    - expandIf(bits(1) > 128 and isPow2(lanes(1)) and hasAddressableLanes(1) and type(0) == element(1), extractFromStack)
    - neonShape(1)
  G_INSERT_VECTOR_ELT:
    - clampScalar(2, s64, s64)
    - legalIf((isNeon(0) or isSve(0)) and type(1) == element(0))
    - neonShape(0) when bits(0) < 64 and elementBits(0) >= 8
    - expandIf(hasNeon and hasAddressableLanes(0) and bits(0) % 128 == 0 and type(1) == element(0), insertInRegisterOf(128))
    - expand(elementAtConstant)
    - expandIf(bits(0) > 256 and isPow2(lanes(0)) and hasAddressableLanes(0) and type(1) == element(0), insertOnStack)
    - neonShape(0)

  G_VECTOR_COMPRESS:
    - expandIf(hasNeon and hasAddressableLanes(0) and bits(0) % 64 == 0, compressOnStack)

  G_SHUFFLE_VECTOR:
    - legalIf(isNeonInteger(0) and type(0) == type(1))
    - hasNeon and isFixedVector(0) and isFixedVector(1) and elementBits(0) <= 64 and (asInteger(0)
      or minScalarOrElt(0, scalar(max(8, nextPow2(elementBits(0)))))
      or clampMaxNumElements(0, element(0), 128 / elementBits(0))
      or clampMaxNumElements(1, element(1), 128 / elementBits(1))
      or clampMinNumElements(0, element(0), max(nextPow2(lanes(0)), nextPow2(lanes(1)), 64 / elementBits(0)))
      or clampMinNumElements(1, element(1), lanes(0)))

  G_READ_REGISTER:
    - expand(readNamedRegister(namedRegisters))
  G_WRITE_REGISTER:
    - expand(writeNamedRegister(namedRegisters))

  G_PTR_ADD:
    - legalFor([p0, s64])
    - legalFor([<2 x p0>, <2 x s64>]) when hasNeon
    - neonLanes(0) when elementBits(1) == 64
  G_PTRMASK:
    - legalFor([p0, s64])
  G_PTRTOINT:
    - legalFor([s64, p0], [<2 x s64>, <2 x p0>])
    - neonLanes(1) when elementBits(0) == 64
  G_INTTOPTR:
    - legalFor([p0, s64], [<2 x p0>, <2 x s64>])
    - neonLanes(0) when elementBits(1) == 64

expansions:
  # A lane at a variable index is read back from the stack.
  extractLane: |
    %dst = G_EXTRACT_VECTOR_ELT %vector, %index
    =>
    if isConstant(%index) and (hasSeparateLanes(%vector) or unsignedConstant(%index) >= lanes(1)):
      decline
    elif isConstant(%index):
      keep
    %dst = extractFromStack

  extractFromStack: |
    %dst = G_EXTRACT_VECTOR_ELT %vector, %index
    =>
    let slot = stackSlot(type(1))
    storeTo(slot, %vector)
    %address = G_PTR_ADD slot.address, G_SHL(G_AND(%index, lanes(1) - 1), log2(bits(0) / 8))
    %dst = G_LOAD %address :: access("load", type(0), bits(0) / 8, 0)

  insertOnStack: |
    %dst = G_INSERT_VECTOR_ELT %vector, %lane, %index
    =>
    let slot = stackSlot(type(0))
    storeTo(slot, %vector)
    %address = G_PTR_ADD slot.address, G_SHL(G_AND(%index, lanes(0) - 1), log2(bits(1) / 8))
    G_STORE %lane, %address :: access("store", type(1), bits(1) / 8, 0)
    %dst = loadFrom(slot)

  # Each lane is written after those chosen so far. One that is not chosen may stay there only if the rest is undefined.
  compressOnStack: |
    %dst = G_VECTOR_COMPRESS %vector, %mask, %rest
    =>
    let slot = stackSlot(type(0))
    let laneBytes = elementBits(0) / 8
    if not isUndef(%rest):
      storeTo(slot, %rest)
    %address = slot.address
    for i in range(0, lanes(0)):
      %lane = slice(%vector, i * elementBits(0), element(0))
      %isChosen = slice(%mask, i * elementBits(%mask), s1)
      if not isUndef(%rest):
        %old:element(0) = G_LOAD %address :: access("load", element(0), laneBytes, 0)
        %lane = G_SELECT %isChosen, %lane, %old
      G_STORE %lane, %address :: access("store", element(0), laneBytes, 0)
      %address = G_PTR_ADD %address, G_SHL(zext(%isChosen, s64), log2(laneBytes))
    %dst = loadFrom(slot)

  mergeThroughStack: |
    %dst = G_MERGE_VALUES words...
    =>
    %dst = throughStack(inOrderOfMemory(words), s128)

  unmergeThroughStack: |
    parts... = G_UNMERGE_VALUES %whole
    =>
    return partsThroughStack(%whole, type(0), length(parts))
