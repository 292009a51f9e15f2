# SSE, AVX and AVX-512. LLVM's selector can neither build a vector from lanes nor cast one, so that goes by way of
# the stack.
define:
  widestVectorBits: 512 if avx512f else 256 if avx else 128
  hasIntegerLanes(t): sse and not soft-float and isFixedVector(t) and element(t) in [s8, s16, s32, s64]
  isVectorRegister(t): hasIntegerLanes(t) and bits(t) in [128, 256, 512] and bits(t) <= widestVectorBits
  arithmeticBits: 512 if avx512bw or avx512f and elementBits(0) >= 32 else 256 if avx2 else 128
  hasVectorProduct: >-
    elementBits(0) == 16 or elementBits(0) == 32 and sse4.1 or
    elementBits(0) == 64 and avx512dq and (avx512vl or bits(0) >= 512)
  cameInRegister(x): definedBy(x) in [COPY, IMPLICIT_DEF]
  # Vectors of whole registers are legal up to `most` bits, and split above.
  inVectorsOf(most): >-
    hasIntegerLanes(0) and bits(0) % 128 == 0 and
    (legalIf(isPow2(bits(0)) and bits(0) <= most) or
     fewerElements(changeTo(0, withLanes(0, min(most, 1 << log2(bits(0) - 1)) / elementBits(0)))))

opcodes:
  G_ADD, G_SUB:
    - inVectorsOf(arithmeticBits) when sse2

  G_MUL:
    - inVectorsOf(arithmeticBits) when sse2 and hasVectorProduct

  G_AND, G_OR, G_XOR, G_IMPLICIT_DEF, G_FREEZE, G_CONSTANT_FOLD_BARRIER, G_PHI:
    - inVectorsOf(widestVectorBits)

  G_FADD, G_FSUB, G_FMUL, G_FDIV:
    - inVectorsOf(widestVectorBits) when isSseFloat(element(0))

  G_LOAD, G_STORE:
    - inVectorsOf(widestVectorBits) when memBits == bits(0)
    - legalFor(<2 x p0>) when memBits == 128 and bits(0) == 128 and hasSse
  G_STORE:
    - expandFor(keepStoreFromRegister, <4 x s8>, <2 x s32>) when memBits == bits(0)

  G_CONCAT_VECTORS:
    - legalIf(isVectorRegister(1) and hasIntegerLanes(0) and bits(0) in [256, 512 if avx else 256])

  G_INSERT:
    - legalIf(isVectorRegister(0) and isVectorRegister(1) and element(0) == element(1))
  G_EXTRACT:
    - legalIf(isVectorRegister(0) and isVectorRegister(1) and element(0) == element(1))

  G_BUILD_VECTOR:
    - expandIf(isVectorRegister(0), loadConstantVector)
    - expandIf(isVectorRegister(0) or hasSse and type(0) == <2 x p0> and not x32, buildOnStack)
  G_BITCAST:
    - expandIf(isVectorRegister(0), castOnStack)

expansions:
  loadConstantVector: |
    %dst = G_BUILD_VECTOR lanes...
    =>
    if not selectionFindsPool or anyOf(lanes, not isConstant(it) and not isUndef(it)):
      decline
    let pattern = 0
    for i in range(0, lanes(0)):
      let pattern = pattern | (unsignedConstant(lanes[i]) if isConstant(lanes[i]) else 0) << i * bits(1)
    %dst = loadPoolEntry(pattern, type(0))

  buildX87OnStack: |
    %dst = G_MERGE_VALUES parts...
    =>
    %dst = throughStack(parts, s80)

  wordsOfX87: |
    parts... = G_UNMERGE_VALUES %whole
    =>
    if definedBy(%whole) != G_ANYEXT or type(operandOf(%whole, 0)) != s80:
      keep
    return partsThroughStack(operandOf(%whole, 0), s32, 4)

  mergeOnStack: |
    %dst = G_MERGE_VALUES words...
    =>
    %dst = retyped(throughStack(words, <2 x s64>), s128)

  unmergeOnStack: |
    parts... = G_UNMERGE_VALUES %whole
    =>
    if definedBy(%whole) == IMPLICIT_DEF:
      keep
    elif definedBy(%whole) == G_ANYEXT and type(operandOf(%whole, 0)) == s80:
      %whole = operandOf(%whole, 0)
    return partsThroughStack(storable(%whole), type(0), length(parts))

  truncateToX87: |
    %dst = G_TRUNC %x
    =>
    %dst = partsThroughStack(storable(%x), s80, 1)

  storable(%x): |
    if type(%x) == s128 and definedBy(%x) in [MOVAPSrr, VMOVAPSrr] and type(operandOf(%x, 0)) == <2 x s64>:
      return operandOf(%x, 0)
    return retyped(%x, <2 x s64>) if type(%x) == s128 else %x

  # No generic instruction that selection knows turns an s128 into a vector, or back.
  retyped(%x, newType): |
    %moved:newType@vr128 = ("VMOVAPSrr" if avx else "MOVAPSrr") inClass(%x, "vr128")
    return %moved

  inRegisterOrInWords: |
    %dst = * %x
    =>
    if cameInRegister(%x):
      keep
    %dst = pack(s128, opcode(slice(%x, 0, s64)), opcode(slice(%x, 64, s64)))

  # No instruction here makes such a short vector, so only one that came from elsewhere is in a register.
  keepStoreFromRegister: |
    G_STORE %value, _
    =>
    if cameInRegister(%value):
      keep
    decline
