# The types that registers hold, and the instructions that only make or move values.
define:
  replace registerBits: 32
  replace conditionType: s1

  # Whole dwords, in lanes that do not straddle them. Values of these types can be joined and split.
  isDwords(t): bits(t) % 32 == 0 and bits(t) <= 1024 and not isScalable(t)
    and (not isVector(t) or elementBits(t) in [16, 32, 64, 128, 256])
  # There is a register class for only some numbers of lanes.
  hasRegisterClass(t): isDwords(t) and (
    (bits(t) <= 256 or bits(t) in [512, 1024]) if not isVector(t)
    else lanes(t) in [2, 4, 6, 8, 10, 12, 16] if elementBits(t) == 16
    else (lanes(t) <= 12 or lanes(t) in [16, 32]) if elementBits(t) == 32
    else (lanes(t) <= 8 or lanes(t) == 16) if elementBits(t) == 64
    else elementBits(t) == 128 and lanes(t) in [2, 4])
  areHalves(part, whole): real-true16 and type(part) == s16 and isDwords(whole)
  isField(part, whole): not isVector(whole) and bits(whole) % 32 == 0 and bits(part) % 16 == 0
    and not (bits(part) == 16 and bits(whole) == 32)

  # The rules for an element at index `lane` of the vector at index `i`, whose position is not a constant.
  # LLVM calls 14 dwords legal, but has no register class to index them in.
  indexable(i, lane): clampMinNumElements(i, element(i), 8 if elementBits(i) == 64 and lanes(i) == 7 else 1)
    or legalIf(elementBits(i) in [32, 64] and hasRegisterClass(i) and type(lane) == element(i))
    or lowerIf(type(lane) != element(i) or elementBits(i) > 64 and lanes(i) <= 4)
    or minScalarOrEltIf(bits(i) < 32, i, s32)
    or bitcastIf(isScalar(lane) and bits(i) <= 64, changeTo(i, scalar(bits(i))))
    or minScalarOrElt(i, scalar(8 if elementBits(i) == 1 else nextPow2(elementBits(i))))
    or fewerElementsIf(bits(i) > 1024, changeTo(i, withLanes(i, max(1, 1024 / elementBits(i)))))
    or bitcastIf(isDwords(scalar(bits(i))) and not elementBits(i) in [32, 64], changeTo(i, vector(bits(i) / 32, s32)))
    or moreElementsToNextPow2(i)

opcodes:
  G_CONSTANT:
    - legalFor(s1, s16, s32, s64)
    - legalIf(isPointer(0))

  G_IMPLICIT_DEF, G_FREEZE:
    - legalFor(s1, s16)
    - legalIf(hasRegisterClass(0))

  G_FREEZE, G_PHI:
    - moreElementsIf(elementBits(0) == 16 and lanes(0) % 2 == 1 and isVector(0), changeTo(0, withLanes(0, lanes(0) + 1)))
    - clampMaxNumElements(0, s32, 32)
    - clampMaxNumElements(0, s64, 16)

  G_FREEZE:
    - widenScalarToNextMultipleOf(0, 32)
    - maxScalar(0, s1024)
    - widenScalarToNextPow2(0)

  G_PHI:
    - legalFor(s1, s16, s32, s64, s128, s256, <2 x s16>, <4 x s16>)
    - legalIf(isPointer(0))
    - legalIf(element(0) in [s32, s64] and hasRegisterClass(0))
    - clampMaxNumElements(0, s32, 8) when not hasRegisterClass(0)
    - clampMaxNumElements(0, s16, 4)
    - bitcastIf(hasSmallLanes(0) and elementBits(0) != 1, changeTo(0, scalar(bits(0))))
    - widenScalarIf(isScalar(0) and bits(0) < 256, changeTo(0, scalar(max(32, nextPow2(bits(0))))))
    - maxScalar(0, s256)

  G_SELECT:
    - legalForCartesianProduct([s16, s32, s64, <2 x s16>, <4 x s16>, <2 x s32>, <2 x p3>, <2 x p5>], [s1, s32])
    - legalIf(isPointer(0) and type(1) in [s1, s32])
    - scalarizeIf(isVector(1) or elementBits(0) == 32 and lanes(0) % 2 == 1, 0)
    - clampMaxNumElements(0, p3, 2) or clampMaxNumElements(0, p5, 2)
    - clampMaxNumElements(0, s32, 2)
    - alignNumElementsTo(0, s16, 2)
    - clampMaxNumElements(0, s16, 4)
    - widenScalarToNextMultipleOf(0, 32)
    - maxScalar(0, s64)

  G_BRCOND:
    - legalFor(s1, s32)

  G_TRUNC:
    # Selection cannot make a condition from half a register.
    - lowerFor([s1, s16]) when real-true16
    - legalIf(isScalar(0))
    - legalFor([<2 x s16>, <2 x s32>])
    - clampMaxNumElements(0, s16, 2)
    # Lanes that no register holds never reach selection, but a copy or a target instruction may still name them.
    - legalIf(isFixedVector(0) and elementBits(0) != 16 and elementBits(0) % 32 != 0)

  G_ANYEXT, G_ZEXT, G_SEXT:
    - legalFor([s16, s1], [s32, s1], [s64, s1], [s32, s16], [s64, s16], [s64, s32])

  G_BITCAST:
    - legalIf(hasRegisterClass(0) and hasRegisterClass(1))

  G_MERGE_VALUES, G_CONCAT_VECTORS:
    - legalIf(isDwords(0) and isDwords(1))
  G_UNMERGE_VALUES:
    - legalIf(isDwords(0) and isDwords(1) or areHalves(0, 1))

  G_BUILD_VECTOR:
    - legalFor(<2 x s16>) when vop3p
    - legalIf(elementBits(0) in [32, 64] and hasRegisterClass(0) or elementBits(0) > 64 and isDwords(0))
  G_BUILD_VECTOR_TRUNC:
    - legalFor([<2 x s16>, s32]) when vop3p

  # LLVM 23 finds no register banks for these two.
  G_EXTRACT:
    - legalIf(isField(0, 1)) when llvmRelease < 23
  G_INSERT:
    - legalIf(isField(1, 0)) when llvmRelease < 23

  # Registers can be indexed at run time, in lanes of 32 or 64 bits.
  G_EXTRACT_VECTOR_ELT, G_INSERT_VECTOR_ELT:
    - expand(elementAtConstant)
    - clampScalar(2, s32, s32)
    - expand(inLanesOf(s32))
  G_EXTRACT_VECTOR_ELT:
    - indexable(1, 0)
  G_INSERT_VECTOR_ELT:
    - indexable(0, 1)

  G_PTR_ADD:
    - expandIf(isPointer(0) and isBufferSpace(addressSpace(0)), addToBufferPointer)
    - legalIf(isPointer(0) and bits(0) == bits(1))
  G_PTRMASK:
    - legalIf(isPointer(0) and bits(0) == bits(1) and bits(0) <= 64)
  G_PTRTOINT, G_INTTOPTR:
    - legalIf(not isVector(0) and bits(0) == bits(1))

expansions:
  # Only the low field of a buffer pointer counts bytes: a 32-bit offset, or a resource's 48-bit base address.
  addToBufferPointer: |
    %dst = G_PTR_ADD %pointer, %offset
    =>
    let field = s48 if addressSpace(0) == 8 else s32
    %dst = insert(%pointer, G_ADD(cast(%pointer, field), sext(%offset, field)), 0)
