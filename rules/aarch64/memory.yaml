# Loads, stores, atomics and the copying of memory.
define:
  fillsRegister(i): bits(i) == memBits and (isGpr(i) or type(i) in [s128, p0] or isNeon(i))
  isWholeRegister: bits(0) == memBits and
    (isGpr(0) or type(0) == p0 or type(0) == s128 and fp-armv8 or fillsVectorRegister(0) and not hasPointers(0) or isSve(0))
  # The alignment keeps the extra lanes on the same page.
  mayLoadWholeVector: isFixedVector(0) and memBits == bits(0) and not (isAtomic or isVolatile) and not isPow2(lanes(0))
    and isNeonInteger(withLanes(0, nextPow2(lanes(0)))) and alignBits >= nextPow2(memBits)
  isPartOfRegister: isGpr(0) and memBits in [8, 16, 32] and memBits < bits(0)
  byOrdering(relaxed, acquires, releases, both): >-
    relaxed if ordering in ["unordered", "monotonic"] else acquires if ordering == "acquire" else
    releases if ordering == "release" else both
  atomicSuffix: byOrdering("relax", "acq", "rel", "acq_rel")
  outlinesAtomics: outline-atomics and not lse

opcodes:
  G_LOAD, G_STORE:
    - expandIf(isAtomic and type(0) == s128, accessPairAtomically)
    - asScalar(0) when isAtomic and isVector(0)
    - legalIf(isWholeRegister)
    - bitcastIf(isVector(0) and hasPointers(0), changeTo(0, withElement(0, scalar(elementBits(0)))))
  # Selection mangles an ordered load that it must also extend to 64 bits.
  G_LOAD, G_ZEXTLOAD:
    - maxScalar(0, s32) when isAtomic and memBits <= 32
  G_LOAD:
    - legalForTypesWithMemDesc([s32, p0, s8, 8], [s32, p0, s16, 8], [s64, p0, s32, 8])
    - expandIf(type(0) == s64 and memBits in [8, 16], loadWithZeros)
    - widenAccessIf(mayLoadWholeVector, withLanes(0, nextPow2(lanes(0))))
  G_STORE:
    - legalIf(isPartOfRegister)
  G_SEXTLOAD, G_ZEXTLOAD:
    # Only plain loads acquire.
    - lowerIf(isAtomic and opcode == G_SEXTLOAD)
    - legalIf(isPartOfRegister and bits(0) >= 32)
  G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD:
    - inGpr(0)
    - lowerIf(isVector(0) and memBits < bits(0))
    - fewerElementsIf(isFixedVector(0) and bits(0) > 128 and elementBits(0) in [8, 16, 32, 64], changeTo(0, withLanes(0, 128 / elementBits(0))))
    - scalarizeIf(elementBits(0) == 128 and memBits == bits(0), 0)
    - lowerIf(isFixedVector(0) and bits(0) > 64 and elementBits(0) in [8, 16, 32, 64])
    - lowerFor(s32)

  G_INDEXED_LOAD:
    - legalIf(not isAtomic and fillsRegister(0))
  G_INDEXED_LOAD, G_INDEXED_SEXTLOAD, G_INDEXED_ZEXTLOAD:
    - legalIf(not isAtomic and isPartOfRegister)
  G_INDEXED_STORE:
    - legalIf(not isAtomic and (fillsRegister(1) or type(1) == s32 and memBits in [8, 16]))

  G_MEMSET:
    - expandIf(bits(1) < 64, fillFromLowByte) when mops
  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - legalIf(type(2) == s64) when mops
  G_MEMCPY, G_MEMMOVE, G_MEMSET, G_BZERO:
    - libcall()

  G_PREFETCH:
    - expand(prefetch(true))

  G_ATOMIC_CMPXCHG:
    - expand(outlinedAtomic("cas")) when outlinesAtomics
    - expandFor(compareAndSwapPair, s128)
  G_ATOMICRMW_XCHG:
    - expand(outlinedAtomic("swp")) when outlinesAtomics
  G_ATOMICRMW_ADD, G_ATOMICRMW_SUB:
    - expand(outlinedAtomic("ldadd")) when outlinesAtomics
  G_ATOMICRMW_AND:
    - expand(outlinedAtomic("ldclr")) when outlinesAtomics
  G_ATOMICRMW_OR:
    - expand(outlinedAtomic("ldset")) when outlinesAtomics
  G_ATOMICRMW_XOR:
    - expand(outlinedAtomic("ldeor")) when outlinesAtomics
  ? G_ATOMIC_CMPXCHG, G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_SUB, G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR,
    G_ATOMICRMW_MIN, G_ATOMICRMW_MAX, G_ATOMICRMW_UMIN, G_ATOMICRMW_UMAX
  : - legalInGpr when lse or opcode == G_ATOMIC_CMPXCHG
    - expandIf(not isScalar(0), atomicOnInteger)
    - inGpr(0)

intrinsics:
  llvm.aarch64.prefetch:
    - expand(prefetch(false))
  llvm.aarch64.range.prefetch:
    - expand(prefetchRange)
  llvm.aarch64.mops.memset.tag:
    - expand(tagAndFill)

expansions:
  accessPairAtomically: |
    results... = G_LOAD|G_STORE operands...
    =>
    if not lse2 or alignBits < 128:
      refuse "only an aligned pair is accessed atomically, and only with `lse2`"
    let isOrdered = not ordering in ["unordered", "monotonic"]
    if isOrdered and not (rcpc3 and ordering != "seq_cst"):
      refuse "an ordered access of 128 bits needs fences, which the IR must make explicit"
    %address = inClass(operands[length(operands) - 1], "gpr64sp")
    let offset = [] if isOrdered else [0]
    if opcode == G_LOAD:
      %low:s64@gpr64, %high:s64@gpr64 = ("LDIAPPX" if isOrdered else "LDPXi") %address, offset :: mem
      return pack(s128, %low, %high)
    %low, %high = split(operands[0], s64)
    ("STILPX" if isOrdered else "STPXi") inClass(%low, "gpr64"), inClass(%high, "gpr64"), %address, offset :: mem

  compareAndSwapPair: |
    %old = G_ATOMIC_CMPXCHG %address, %expected, %new
    =>
    let native = byOrdering(CASPX, CASPAX, CASPLX, CASPALX)
    let loop = byOrdering(CMP_SWAP_128_MONOTONIC, CMP_SWAP_128_ACQUIRE, CMP_SWAP_128_RELEASE, CMP_SWAP_128)
    if lse:
      %pair:s128@xseqpairsclass = native registerPair(%expected), registerPair(%new), inClass(%address, "gpr64sp") :: mem
      %low:s64@gpr64 = G_EXTRACT %pair, 0
      %high:s64@gpr64 = G_EXTRACT %pair, 64
      ; Joined as they are, the halves would cancel, and nothing but `casp` takes a pair of registers.
      return pack(s128, inClass(G_FREEZE(%low), "gpr64"), inClass(G_FREEZE(%high), "gpr64"))
    let halves = []
    for %half in split(%expected, s64) + split(%new, s64):
      let halves = halves + [inClass(%half, "gpr64")]
    early-clobber %low:s64@gpr64common, early-clobber %high:s64@gpr64common,
      early-clobber %status:s32@gpr32common = loop inClass(%address, "gpr64"), halves :: mem
    %old = pack(s128, %low, %high)

  registerPair(%x): |
    %low, %high = split(%x, s64)
    %pair:s128@xseqpairsclass = REG_SEQUENCE %low, "%subreg.sube64", %high, "%subreg.subo64"
    return %pair

  # The helpers add, clear, set and flip bits, so a subtraction and an `and` change their operand first.
  outlinedAtomic(operation): |
    %old = * %address, values...
    =>
    if bits(0) == 128 and opcode != G_ATOMIC_CMPXCHG:
      decline
    let arguments = []
    for %value in values:
      if opcode in [G_ATOMICRMW_SUB, G_ATOMICRMW_AND]:
        %value = G_SUB(0, %value) if opcode == G_ATOMICRMW_SUB else G_XOR(%value, -1)
      let arguments = arguments + [Argument(%value, "any")]
    let name = "__aarch64_" + operation + memBits / 8 + "_" + atomicSuffix
    %old = callLibrary(name, arguments + [Argument(%address, "any")], Result(type(0), "any"))

  # The operand of `prfm`: the kind of access, the cache level, and whether the data streams past.
  prefetch(isGeneric): |
    * %address, isWrite, level, a, b
    =>
    let isData = a if isGeneric else b
    let streams = (1 if level == 0 else 0) if isGeneric else a
    let cache = (0 if level == 0 else 3 - level) if isGeneric else level
    G_AARCH64_PREFETCH isWrite << 4 | (1 - isData) << 3 | cache << 1 | streams, %address

  prefetchRange: |
    * %address, isWrite, streams, %range
    =>
    G_AARCH64_RANGE_PREFETCH streams << 2 | isWrite, %address, %range

  fillFromLowByte: |
    G_MEMSET %address, %byte, %size, isTail
    =>
    G_MEMSET %address, anyext(%byte, s64), %size, isTail :: mem

  tagAndFill: |
    %dst = * %address, %byte, %size
    =>
    if type(%byte) == s64:
      keep
    %dst = opcode intrinsic, %address, anyext(%byte, s64), %size :: mem
