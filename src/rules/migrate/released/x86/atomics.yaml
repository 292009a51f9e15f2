# Selection has no atomic operation but loads and stores, so these become instructions here.
define:
  isLockable: memBits in [8, 16, 32, 64] and bits(0) == memBits and type(1) == p0
  integerClass: '"gr" + memBits'

opcodes:
  G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMIC_CMPXCHG:
    - expandIf(isLockable and not isScalar(0), atomicOnInteger)
  G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD:
    - expandIf(isLockable, lockedExchange)
  G_ATOMICRMW_SUB:
    - lowerIf(isLockable)
  G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR:
    - expandIf(isLockable, lockedLogic)
  G_ATOMIC_CMPXCHG:
    - expandIf(isLockable, lockedCompareAndExchange)

  G_FENCE:
    - expand(fence)

expansions:
  lockedExchange: |
    %old = G_ATOMICRMW_XCHG|G_ATOMICRMW_ADD %address, %value
    =>
    let operands = [hook("inClass", %value, integerClass), addressAt(inGr64(%address))]
    if opcode == G_ATOMICRMW_XCHG:
      %old = ("XCHG" + memBits + "rm") operands :: mem
    else:
      %old = ("LXADD" + memBits) operands, implicit-def $eflags :: mem
    %old = hook("inClass", %old, integerClass)

  # These do not give the old value.
  lockedLogic: |
    %old = * %address, %value
    =>
    if isUsed(0):
      decline
    let name = "LOCK_" + routineIn([[G_ATOMICRMW_AND, "AND"], [G_ATOMICRMW_OR, "OR"], [G_ATOMICRMW_XOR, "XOR"]])
    (name + memBits + "mr") addressAt(inGr64(%address)), hook("inClass", %value, integerClass), implicit-def $eflags :: mem
    %old = undef(type(0))

  lockedCompareAndExchange: |
    %old = G_ATOMIC_CMPXCHG %address, %expected, %new
    =>
    let accumulator = [$al, $ax, $eax, $rax][log2(memBits / 8)]
    let operands = [addressAt(inGr64(%address)), hook("inClass", %new, integerClass)]
    copyTo(accumulator, %expected)
    ("LCMPXCHG" + memBits) operands, implicitDef(accumulator), implicit-def $eflags, implicitUse(accumulator) :: mem
    %old = COPY:type(0)(accumulator)

  # Only a store may pass a later load, which only sequential consistency (7) between threads (not 0) forbids.
  fence: |
    G_FENCE order, scope
    =>
    ("MFENCE" if order == 7 and scope != 0 else "MEMBARRIER") []
