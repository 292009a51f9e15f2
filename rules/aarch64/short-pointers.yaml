# ILP32. Selection knows only pointers of 64 bits, so those of 32 are computed as integers, and what reads or makes one
# becomes an instruction here.
define:
  isPlainAccess: opcode in [G_LOAD, G_ZEXTLOAD, G_STORE] and type(1) == p0 and not isAtomic
  accessSuffix: '["BBui", "HHui", "Wui", "Xui"][log2(memBits / 8)]'
  withShortPointers: >-
    inShortAccesses if isPlainAccess else
    legalIf(opcode in [G_PTRTOINT, G_INTTOPTR] and not isVector(0) and bits(0) == 32 and bits(1) == 32)
    or scalarizeIf(opcode in [G_PTRTOINT, G_INTTOPTR, G_PTR_ADD, G_PTRMASK], 0)
    or opcode == G_PTRTOINT and clampScalar(0, s32, s32) or opcode == G_INTTOPTR and clampScalar(1, s32, s32)
    or expandIf(opcode in [G_PTR_ADD, G_PTRMASK] and type(0) == p0, computeOnInteger)
    or expandIf(opcode == G_FRAME_INDEX, shortFrameAddress)
    or lowerIf(opcode in [G_SEXTLOAD, G_MEMCPY, G_MEMMOVE, G_MEMSET] and not isAtomic)
    or refuseShortPointers
  refuseShortPointers: unsupported("this is not described for pointers of 32 bits")
  inShortAccesses: >-
    expandIf(not isVector(0) and bits(0) <= 64 and memBits in [8, 16, 32, 64], accessByShortPointer)
    or bitcastIf(isFixedVector(0) and memBits == bits(0), changeTo(0, scalar(bits(0))))
    or maxScalar(0, s64) or widenScalarToNextPow2(0, 32) or lower()

expansions:
  computeOnInteger: |
    %dst = G_PTR_ADD|G_PTRMASK %pointer, %operand
    =>
    %dst = cast((G_ADD if opcode == G_PTR_ADD else G_AND)(cast(%pointer, s32), sext(%operand, s32)), p0)

  accessByShortPointer: |
    results... = * operands...
    =>
    let size = max(memBits, 32)
    %address = inClass(zext(cast(operands[length(operands) - 1], s32), s64), "gpr64sp")
    if opcode == G_STORE:
      ("STR" + accessSuffix) inClass(cast(operands[0], scalar(size)), "gpr" + size), %address, 0 :: mem
      return []
    %value:scalar(size) = ("LDR" + accessSuffix) %address, 0 :: mem
    return cast(zext(inClass(%value, "gpr" + size), scalar(bits(0))), type(0))

  shortFrameAddress: |
    %dst = G_FRAME_INDEX object
    =>
    %wide:s64@gpr64sp = ADDXri object, 0, 0
    %dst = cast(%wide, p0)

  shortGlobalAddress(name): |
    if isThreadLocal(name) or codeModel != "small" or tagged-globals:
      refuse "with pointers of 32 bits, only ordinary symbols in the small code model are known"
    elif not isPlainSymbol(name):
      return addOffsetToSymbol(name)
    elif not isNearby(name):
      %entry:s64@gpr64common = LOADgot "target-flags(aarch64-got) " + name
      return cast(%entry, p0)
    %page:s64@gpr64common = ADRP "target-flags(aarch64-page) " + name
    %wide:s64@gpr64sp = ADDXri %page, "target-flags(aarch64-pageoff, aarch64-nc) " + name, 0
    return cast(%wide, p0)
