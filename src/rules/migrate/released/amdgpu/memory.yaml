# Loads and stores: which sizes and alignments each address space takes.
define:
  maxInlineBytes: 8192

  space: addressSpace(1)
  isBufferSpace(n): n in [7, 8, 9]
  isLoad: opcode != G_STORE
  hasFlatScratch: architected-flat-scratch or enable-flat-scratch and flat-scratch-insts

  # Scalar loads from global, constant and buffer memory are the widest. A flat address may point to scratch.
  maxAccessBits: (512 if isLoad else 128) if space in [1, 4, 8]
    else (128 if enable-ds128 and ci-insts else 64) if space == 3
    else (128 if hasFlatScratch else 32) if space == 5
    else (128 if enable-ds128 else 64) if space == 2 and gfx9-insts
    else 128 if gfx9-insts or isAtomic
    else 32
  isAccessSize(n): n <= maxAccessBits and (n >= 8 and isPow2(n) or n == 96 and not isSouthernIslands)

  allowsUnaligned(feature): feature and unaligned-access-mode
  hasMisalignedBug: lds-misaligned-bug and not cumode
  # Data-share accesses of 64 and 128 bits can be done as two halves.
  dataShareAlignBits(n): 32 if space == 3 and n == 64 and (isSouthernIslands or hasMisalignedBug) and type(0) in [s64, <2 x s32>]
    else nextPow2(n) if n > 32 and (isSouthernIslands or hasMisalignedBug)
    else 8 if allowsUnaligned(unaligned-ds-access)
    else n / 2 if n in [64, 128]
    else nextPow2(n)
  neededAlignBits(n): dataShareAlignBits(n) if space in [2, 3]
    else nextPow2(n) if isBufferSpace(space)
    else 8 if allowsUnaligned(unaligned-scratch-access if space in [0, 5] else unaligned-buffer-access)
    else min(n, 32)
  fitsOneAccess(n): isAccessSize(n) and alignBits >= neededAlignBits(n)

  isMemoryType(t): hasRegisterClass(t) and (bits(t) <= 64 and not (isVector(t) and hasPointers(t))
    or isVector(t) and element(t) in [s32, s64])
  isSubDword: type(0) == s32 and memBits in [8, 16]
  isNativeAccess: fitsOneAccess(memBits)
    and (isSubDword or bits(0) == memBits and (isMemoryType(0) or type(0) == s16 and real-true16))

  dwords(n): vector(n / 32, s32)
  # The size of the next larger access. A load may read that much if the alignment covers it.
  roundedBits: 96 if memBits > 64 and memBits <= 96 and isAccessSize(96) else nextPow2(max(memBits, 8))
  mayReadMore: isLoad and not (isAtomic or isVolatile) and roundedBits > roundUp(memBits, 8)
    and roundedBits <= alignBits and fitsOneAccess(roundedBits)
  prefersQwords: isScalar(0) and roundedBits == 64 or elementBits(0) == 64 and roundedBits % 64 == 0
  isWideScalarExtLoadTruncStore(i): isScalar(i) and bits(i) > 32 and memBits < bits(i)

opcodes:
  G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD:
    - expandIf(space == 6, throughConstantPointer)
    - legalIf(isNativeAccess)
    - widenAccessIf(mayReadMore, vector(roundedBits / 64, s64) if prefersQwords else dwords(roundedBits))
    - lowerIf(isVector(0) and memBits < bits(0))
    - bitcastIf(bits(0) % 32 == 0 and bits(0) == memBits and not isMemoryType(0) and element(0) != s32, changeTo(0, dwords(bits(0))))
    - bitcastIf(isVector(0) and not isMemoryType(0) and not element(0) in [s16, s32, s64], changeTo(0, scalar(bits(0))))
    - minScalar(0, s32)
    - narrowScalarIf(isWideScalarExtLoadTruncStore(0), changeTo(0, scalar(max(32, memBits))))
    - fewerElementsIf(isVector(0) and memBits > maxAccessBits and elementBits(0) <= maxAccessBits, changeTo(0, withLanes(0, maxAccessBits / elementBits(0))))
    - lower()

expansions:
  throughConstantPointer: |
    results... = G_LOAD|G_SEXTLOAD|G_ZEXTLOAD|G_STORE operands...
    =>
    %pointer:p4 = G_ADDRSPACE_CAST operands[length(operands) - 1]
    if opcode == G_STORE:
      G_STORE operands[0], %pointer :: mem
    else:
      %value:type(0) = opcode %pointer :: mem
      return %value
