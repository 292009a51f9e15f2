# Opcodes that have no types to legalize, and the defaults for atomics and the stack.
records:
  # A register that IR may name, which must be one that is never allocated.
  export NamedRegister: [written text, register physical, width type]

define:
  export refuseOtherSpace(i): unsupportedIf(addressSpace(i) != 0, "selection reaches memory only through address space 0")
  # An access that straddles its natural boundary may be seen in parts.
  export refuseMisalignedAtomic: unsupportedIf(isAtomic and alignBits < memBits, "an atomic access must be aligned to its size")

opcodes:
  G_FENCE, G_TRAP, G_DEBUGTRAP, G_UBSANTRAP, G_INVOKE_REGION_START:
    - legal()
  G_RESET_FPENV, G_RESET_FPMODE:
    - unsupported("the target has no instruction for it") if llvmRelease >= 23 else legal()

  G_ATOMIC_CMPXCHG_WITH_SUCCESS, G_DYN_STACKALLOC, G_STACKSAVE, G_STACKRESTORE, G_BRJT:
    - lower()

  G_PREFETCH:
    - expand(dropHint)

lowerings:
  G_ATOMIC_CMPXCHG_WITH_SUCCESS: exchangeThenCompare
  G_ATOMICRMW_SUB: atomicAddOfNegation

expansions:
  exchangeThenCompare: |
    %old, %success = G_ATOMIC_CMPXCHG_WITH_SUCCESS %address, %expected, %new
    =>
    %old = G_ATOMIC_CMPXCHG %address, %expected, %new :: mem
    %success = G_ICMP intpred(eq), %old, %expected

  atomicAddOfNegation: |
    %old = G_ATOMICRMW_SUB %address, %amount
    =>
    %old = G_ATOMICRMW_ADD %address, G_SUB(0, %amount) :: mem

  # For targets whose atomics take integers only.
  export atomicOnInteger: |
    %old = * %address, values...
    =>
    let integers = []
    for value in values:
      let integers = integers + [cast(value, scalar(bits(0)))]
    %bits:scalar(bits(0)) = opcode %address, integers :: mem
    %old = cast(%bits, type(0))

  # For targets on which the instruction is only a hint.
  export dropHint: |
    * _...
    =>
    return

  export undefinedResults: |
    results... = * _...
    =>
    let values = []
    for result in results:
      let values = values + [undef(result)]
    return values

  export readNamedRegister(known): |
    %dst = G_READ_REGISTER node
    =>
    %dst = COPY registerNamed(known, node)

  export writeNamedRegister(known): |
    G_WRITE_REGISTER node, %value
    =>
    copyTo(registerNamed(known, node), %value)

  registerNamed(known, node): |
    for entry in known:
      if entry.written == metadataText(node) and entry.width == type(0):
        return entry.register
    refuse "the chip has no register of this name and size"

  # For targets whose selector knows no undefined value.
  export zeroForUndefined: |
    return const(type(0), 0)
