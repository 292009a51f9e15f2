# Atomics and the control registers. Selection has few of them, so the rest become instructions here.
define:
  memoryOperations: >-
    [[G_ATOMICRMW_XCHG, "SWAP"], [G_ATOMICRMW_AND, "AND"], [G_ATOMICRMW_OR, "OR"], [G_ATOMICRMW_XOR, "XOR"],
     [G_ATOMICRMW_MIN, "MIN"], [G_ATOMICRMW_MAX, "MAX"], [G_ATOMICRMW_UMIN, "MINU"], [G_ATOMICRMW_UMAX, "MAXU"]]
  hasAtomicWidth: memBits in [32, registerBits] or zabha and memBits in [8, 16]
  atomicWidthSuffix: '["_B", "_H", "_W", "_D"][log2(memBits / 8)]'
  atomicOrderSuffix: >-
    "" if ztso or ordering == "monotonic" else "_AQ" if ordering == "acquire" else "_RL" if ordering == "release" else "_AQRL"

opcodes:
  G_ATOMICRMW_ADD, G_ATOMIC_CMPXCHG:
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

  G_GET_ROUNDING:
    - expand(readRoundingMode) when f
  G_SET_ROUNDING:
    - expand(writeRoundingMode) when f
  G_GET_ROUNDING, G_SET_ROUNDING:
    - unsupported("without `f` there is no register for the rounding mode")

expansions:
  atomicMemoryOperation: |
    %old = * %address, %value
    =>
    let name = "AMO" + routineIn(memoryOperations) + atomicWidthSuffix + atomicOrderSuffix
    %word:word@gpr = name hook("inClass", cast(%value, word), "gpr"), hook("inClass", %address, "gpr") :: mem
    %old = cast(%word, type(0))

  # The loop is made after register allocation, so that no spill gets into it. It numbers the orderings as the IR does.
  atomicNand: |
    %old = G_ATOMICRMW_NAND %address, %value
    =>
    let order = 2 if ordering == "monotonic" else 4 if ordering == "acquire" else 5 if ordering == "release" else 7
    let operands = [hook("inClass", %address, "gpr"), hook("inClass", cast(%value, word), "gpr"), order]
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
    WriteFRM hook("inClass", otherRoundingNumber(zext(%mode, word)), "gpr"), implicit-def $frm
