# Scalable vectors. One register holds `vscale` blocks of 64 bits, and a value takes from an eighth of a register to
# eight. Fixed vectors go lane by lane, by the generic rules.
define:
  blockBits: 64
  # With lanes of at most 32 bits, the smallest fraction of a register does not exist.
  hasLaneCount(t): zve32x and isScalable(t) and isPow2(lanes(t)) and (lanes(t) > 1 or zve64x)
  isMask(t): hasLaneCount(t) and element(t) == s1 and lanes(t) <= 64
  fitsRegisters(t): hasLaneCount(t) and bits(t) <= 8 * blockBits
  isDataVector(t): fitsRegisters(t) and (element(t) in [s8, s16, s32] or element(t) == s64 and zve64x)
  holdsAddresses(t): fitsRegisters(t) and element(t) == p0
  # The vector length that stands for all lanes.
  allLanes: const(word, -1)
  # What may become of the lanes that an instruction does not write.
  tailAgnostic: 1
  maskAgnostic: 2

opcodes:
  G_ADD, G_SUB, G_AND, G_OR, G_XOR:
    - legalIf(isDataVector(0))

  G_IMPLICIT_DEF, G_CONSTANT_FOLD_BARRIER, G_FREEZE:
    - legalIf(isDataVector(0) or isMask(0))

  G_SELECT:
    - legalIf(isDataVector(0) and isMask(1))

  G_ICMP:
    - legalIf(isMask(0) and isDataVector(1))
    - widenScalarIf(isMask(1), changeTo(1, s8))

  G_ANYEXT, G_ZEXT, G_SEXT:
    - legalIf(isDataVector(0) and isDataVector(1))
    - expandIf(isDataVector(0) and isMask(1), extendMask)

  G_TRUNC:
    - legalIf(isScalable(0))

  G_BITCAST:
    - legalIf((isDataVector(0) or isMask(0)) and (isDataVector(1) or isMask(1)))

  G_LOAD, G_STORE:
    - legalIf((isDataVector(0) or holdsAddresses(0)) and (alignBits >= elementBits(0) or unaligned-vector-mem))
    - expandIf(isDataVector(0) or holdsAddresses(0), accessAsBytes)

  G_SPLAT_VECTOR:
    - legalIf(isDataVector(0) and type(1) == word and elementBits(0) <= registerBits)
    - legalIf(isDataVector(0) and isDoubleOnRv32(1) and zve64d)
    - expandIf(isMask(0), splatMask)
    - expandIf(isDataVector(0) and elementBits(0) > registerBits, splatInHalves) when not (isDoubleOnRv32(1) and zve64d)
    - expandIf(isDataVector(0), splatFromWord)

  G_VSCALE:
    - expand(scaledByVectorLength) when zve32x

  G_EXTRACT_SUBVECTOR:
    - expandIf(isDataVector(0) or isMask(0), extractBySliding)
  G_INSERT_SUBVECTOR:
    - expandIf(isDataVector(1) or isMask(1), insertBySliding)

expansions:
  extendMask: |
    %dst = * %mask
    =>
    %dst = G_SELECT %mask, -1 if opcode == G_SEXT else 1, 0

  # Bytes need no alignment.
  accessAsBytes: |
    results... = G_LOAD|G_STORE operands...
    =>
    let bytes = withLanes(withElement(0, s8), bits(0) / 8)
    if opcode == G_STORE:
      G_STORE G_BITCAST:bytes(operands[0]), operands[1] :: memPart(0, bytes)
      return
    %bytes:bytes = G_LOAD operands[0] :: memPart(0, bytes)
    return G_BITCAST:type(0)(%bytes)

  splatMask: |
    %dst = G_SPLAT_VECTOR %x
    =>
    if isConstant(%x):
      return (G_VMSET_VL if constant(%x) & 1 == 1 else G_VMCLR_VL):type(0)(allLanes)
    %bytes:withElement(0, s8) = G_SPLAT_VECTOR zext(trunc(%x, s1), word)
    %dst = G_ICMP intpred(ne), %bytes, 0

  splatFromWord: |
    %dst = G_SPLAT_VECTOR %x
    =>
    %dst = G_SPLAT_VECTOR anyext(%x, word)

  splatInHalves: |
    %dst = G_SPLAT_VECTOR %x
    =>
    %dst = G_SPLAT_VECTOR_SPLIT_I64_VL undef(type(0)), split(%x, s32), allLanes

  scaledByVectorLength: |
    %dst = G_VSCALE factor
    =>
    %dst = zext(timesVscale(factor), type(0)) if bits(0) <= registerBits else G_MUL(zext(timesVscale(1), type(0)), factor)

  # The register that gives a vector's length counts bytes, eight to a block.
  timesVscale(factor): |
    %bytes:word = G_READ_VLENB
    if isPow2(factor):
      return G_LSHR(%bytes, 3 - log2(factor)) if factor < 8 else G_SHL(%bytes, log2(factor) - 3)
    return G_MUL(%bytes, factor / 8) if factor % 8 == 0 else G_MUL(G_LSHR(%bytes, 3), factor)

  # A part that starts a register is a subregister. Any other is slid to the start of the register that holds it.
  extractBySliding: |
    %dst = G_EXTRACT_SUBVECTOR %whole, index
    =>
    if isMask(0) and lanes(0) >= 8:
      return G_BITCAST:type(0)(G_EXTRACT_SUBVECTOR:(maskBytes(0))(G_BITCAST:(maskBytes(1))(%whole), index / 8))
    elif isMask(0) and index != 0:
      return G_ICMP(intpred(ne), G_EXTRACT_SUBVECTOR:withElement(0, s8)(G_ZEXT:withElement(1, s8)(%whole), index), 0)
    let rest = index % (blockBits / elementBits(0))
    if rest == 0:
      keep
    %register = registerAt(%whole, index - rest)
    %slid = G_VSLIDEDOWN_VL undef(type(%register)), %register, timesVscale(rest), allOf(%register), allLanes,
      tailAgnostic | maskAgnostic
    %dst = G_EXTRACT_SUBVECTOR %slid, 0

  insertBySliding: |
    %dst = G_INSERT_SUBVECTOR %whole, %part, index
    =>
    if index == 0 and isUndef(%whole):
      keep
    if isMask(1) and lanes(1) >= 8:
      %bytes = G_INSERT_SUBVECTOR G_BITCAST:(maskBytes(0))(%whole), G_BITCAST:(maskBytes(1))(%part), index / 8
      return G_BITCAST:type(0)(%bytes)
    elif isMask(1):
      %bytes = G_INSERT_SUBVECTOR G_ZEXT:withElement(0, s8)(%whole), G_ZEXT:withElement(1, s8)(%part), index
      return G_ICMP(intpred(ne), %bytes, 0)
    if bits(1) >= blockBits:
      keep
    let rest = index % (blockBits / elementBits(0))
    %register = registerAt(%whole, index - rest)
    %widened = G_INSERT_SUBVECTOR undef(type(%register)), %part, 0
    %length = timesVscale(lanes(1))
    if rest == 0:
      %merged = G_VMV_V_V_VL %register, %widened, %length
    else:
      let policy = tailAgnostic if rest + lanes(1) == lanes(%register) else 0
      %offset = timesVscale(rest)
      %merged = G_VSLIDEUP_VL %register, %widened, %offset, allOf(%register), G_ADD(%offset, %length), policy
    %dst = %merged if bits(0) <= blockBits else G_INSERT_SUBVECTOR(%whole, %merged, index - rest)

  maskBytes(mask): |
    return withLanes(withElement(mask, s8), lanes(mask) / 8)

  registerAt(%whole, index): |
    if bits(%whole) <= blockBits:
      return %whole
    return G_EXTRACT_SUBVECTOR:withLanes(%whole, blockBits / elementBits(%whole))(%whole, index)

  allOf(%vector): |
    return G_VMSET_VL:withElement(%vector, s1)(allLanes)
