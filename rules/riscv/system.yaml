# Atomics and the control registers. Selection has few of them, so the rest become instructions here.
define:
  memoryOperations: >-
    [[G_ATOMICRMW_XCHG, "SWAP"], [G_ATOMICRMW_AND, "AND"], [G_ATOMICRMW_OR, "OR"], [G_ATOMICRMW_XOR, "XOR"],
     [G_ATOMICRMW_MIN, "MIN"], [G_ATOMICRMW_MAX, "MAX"], [G_ATOMICRMW_UMIN, "MINU"], [G_ATOMICRMW_UMAX, "MAXU"]]
  namedRegisters: >-
    [["zero", $x0, word], ["x0", $x0, word], ["sp", $x2, word], ["x2", $x2, word],
     ["gp", $x3, word], ["x3", $x3, word], ["tp", $x4, word], ["x4", $x4, word]]
  hasAtomicWidth: memBits in [32, registerBits] or zabha and memBits in [8, 16]
  narrowAtomicReason: '"the chip has this only for words; LLVM''s atomic-expand pass masks one in the IR"'
  atomicWidthSuffix: '["_B", "_H", "_W", "_D"][log2(memBits / 8)]'
  atomicOrderSuffix: >-
    "" if ztso or ordering == "monotonic" else "_AQ" if ordering == "acquire" else "_RL" if ordering == "release" else "_AQRL"

opcodes:
  ? G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD, G_ATOMIC_CMPXCHG, G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_AND,
    G_ATOMICRMW_NAND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR, G_ATOMICRMW_MIN, G_ATOMICRMW_MAX, G_ATOMICRMW_UMIN, G_ATOMICRMW_UMAX
  : - refuseMisalignedAtomic
    - unsupportedIf(isAtomic and memBits > registerBits, "no access of more than a word is atomic")
  G_SEXTLOAD, G_ZEXTLOAD:
    - expandIf(isAtomic and isScalar(0), loadThenExtend)
  G_LOAD, G_STORE:
    - expandIf(isAtomic and bits(0) <= registerBits and memBits >= 8 and not isVector(0), accessBetweenFences) when not zalasr

  G_ATOMIC_CMPXCHG:
    - expandIf(type(0) == s64 and memBits == 32, extendExpectedBySign) when a
  G_ATOMICRMW_ADD, G_ATOMIC_CMPXCHG:
    - unsupportedIf(memBits < 32 and not (zabha and (zacas or opcode != G_ATOMIC_CMPXCHG)), narrowAtomicReason)
    - legalFor([word, p0]) when a
    - minScalar(0, word) when a
    - expandFor(atomicOnInteger, p0) when a
  G_ATOMICRMW_SUB:
    - lower() when a
  ? G_ATOMICRMW_XCHG, G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR, G_ATOMICRMW_MIN, G_ATOMICRMW_MAX, G_ATOMICRMW_UMIN,
    G_ATOMICRMW_UMAX
  : - expandIf(hasAtomicWidth and bits(0) <= registerBits and type(1) == p0, atomicMemoryOperation) when zaamo
  G_ATOMICRMW_NAND:
    - expandIf(memBits in [32, registerBits] and bits(0) == memBits and type(1) == p0, atomicNand) when zalrsc

  G_RESET_FPENV, G_RESET_FPMODE:
    - libcall()

  G_READ_REGISTER:
    - expand(readNamedRegister(namedRegisters))
  G_WRITE_REGISTER:
    - expand(writeNamedRegister(namedRegisters))

  G_GET_ROUNDING:
    - expand(readRoundingMode) when f
  G_SET_ROUNDING:
    - expand(writeRoundingMode) when f
  G_GET_ROUNDING, G_SET_ROUNDING:
    - unsupported("without `f` there is no register for the rounding mode")

expansions:
  # Selection would take the ordered accesses of Zalasr, which this chip lacks. A fence's operands are its ordering
  # (4 acquires, 5 releases, 7 is sequentially consistent) and its scope (1 is the system).
  accessBetweenFences: |
    results... = G_LOAD|G_STORE operands...
    =>
    if ordering in ["unordered", "monotonic"]:
      decline
    let size = ["B", "H", "W", "D"][log2(memBits / 8)]
    %address = inClass(operands[length(operands) - 1], "gpr")
    if opcode == G_STORE:
      %value = inClass(cast(operands[0], word), "gpr")
      G_FENCE 5, 1
      ("S" + size) %value, %address, 0 :: mem
      if ordering == "seq_cst" and not no-trailing-seq-cst-fence:
        G_FENCE 7, 1
      return
    if ordering == "seq_cst":
      G_FENCE 7, 1
    %loaded:word@gpr = ("L" + size) %address, 0 :: mem
    G_FENCE 4, 1
    return cast(%loaded, type(0))

  # `lr.w` extends by the sign, and the loop compares whole registers.
  extendExpectedBySign: |
    %old = G_ATOMIC_CMPXCHG %address, %expected, %new
    =>
    if signBits(%expected) > 32:
      decline
    %old = G_ATOMIC_CMPXCHG %address, G_SEXT_INREG(%expected, 32), %new :: mem

  atomicMemoryOperation: |
    %old = * %address, %value
    =>
    let name = "AMO" + routineIn(memoryOperations) + atomicWidthSuffix + atomicOrderSuffix
    %word:word@gpr = name inClass(cast(%value, word), "gpr"), inClass(%address, "gpr") :: mem
    %old = cast(%word, type(0))

  # The loop is made after register allocation, so that no spill gets into it. It numbers the orderings as the IR does.
  atomicNand: |
    %old = G_ATOMICRMW_NAND %address, %value
    =>
    let order = 2 if ordering == "monotonic" else 4 if ordering == "acquire" else 5 if ordering == "release" else 7
    let operands = [inClass(%address, "gpr"), inClass(cast(%value, word), "gpr"), order]
    early-clobber %word:word@gpr, early-clobber %scratch:word@gpr = ("PseudoAtomicLoadNand" + memBits) operands :: mem
    %old = cast(%word, type(0))

  # The register swaps C's numbers for toward zero and nearest, and for up and down. Away from zero is 4 in both.
  otherRoundingNumber(%mode): |
    return G_XOR(%mode, G_XOR(G_LSHR(%mode, 2), 1))

  readRoundingMode: |
    %mode:word@gpr = ReadFRM implicit $frm
    return zext(otherRoundingNumber(%mode), type(0))

  writeRoundingMode: |
    G_SET_ROUNDING %mode
    =>
    WriteFRM inClass(otherRoundingNumber(zext(%mode, word)), "gpr"), implicit-def $frm
