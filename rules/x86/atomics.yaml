# Selection has no atomic operation but loads and stores, so these become instructions here.
define:
  isLockable: memBits in [8, 16, 32, registerBits] and bits(0) == memBits and type(1) == p0 and not x32
  integerClass: '"gr" + memBits'

opcodes:
  G_LOAD, G_STORE, G_SEXTLOAD, G_ZEXTLOAD:
    - refuseMisalignedAtomic
    - unsupportedIf(isAtomic and memBits > registerBits, "no plain access of more than " + registerBits + " bits is sure to be atomic")
  # Selection extends no atomic load.
  G_LOAD, G_SEXTLOAD, G_ZEXTLOAD:
    - expandIf(isAtomic and isScalar(0) and memBits in [8, 16, 32] and memBits < bits(0), loadThenExtend)
  G_STORE:
    - expandIf(isAtomic and memBits in [8, 16, 32, 64] and bits(0) == memBits and not isVector(0), storeByExchange)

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

  ? G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR, G_ATOMICRMW_NAND, G_ATOMICRMW_MIN, G_ATOMICRMW_MAX, G_ATOMICRMW_UMIN,
    G_ATOMICRMW_UMAX, G_ATOMICRMW_UINC_WRAP, G_ATOMICRMW_UDEC_WRAP, G_ATOMICRMW_USUB_COND, G_ATOMICRMW_USUB_SAT,
    G_ATOMICRMW_FADD, G_ATOMICRMW_FSUB, G_ATOMICRMW_FMAX, G_ATOMICRMW_FMIN, G_ATOMICRMW_FMAXIMUM, G_ATOMICRMW_FMINIMUM,
    G_ATOMICRMW_FMAXIMUMNUM, G_ATOMICRMW_FMINIMUMNUM
  : - expandIf(isLockable and isScalar(0), exchangeInLoop)

  G_FENCE:
    - expand(fence)

expansions:
  # A later load may pass a plain store, which sequential consistency forbids.
  storeByExchange: |
    G_STORE %value, %address
    =>
    if ordering != "seq_cst":
      decline
    elif not isLockable:
      refuse "a sequentially consistent store needs an exchange, which takes only a plain pointer that fills a register"
    %value = inClass(cast(%value, scalar(memBits)), integerClass)
    %old:scalar(memBits) = ("XCHG" + memBits + "rm") %value, addressAt(inWordClass(%address)) :: mem
    inClass(%old, integerClass)

  lockedExchange: |
    %old = G_ATOMICRMW_XCHG|G_ATOMICRMW_ADD %address, %value
    =>
    let operands = [inClass(%value, integerClass), addressAt(inWordClass(%address))]
    if opcode == G_ATOMICRMW_XCHG:
      %old = ("XCHG" + memBits + "rm") operands :: mem
    else:
      %old = ("LXADD" + memBits) operands, implicit-def $eflags :: mem
    %old = inClass(%old, integerClass)

  # These do not give the old value.
  lockedLogic: |
    %old = * %address, %value
    =>
    if isUsed(0):
      decline
    let name = "LOCK_" + routineIn([[G_ATOMICRMW_AND, "AND"], [G_ATOMICRMW_OR, "OR"], [G_ATOMICRMW_XOR, "XOR"]])
    (name + memBits + "mr") addressAt(inWordClass(%address)), inClass(%value, integerClass), implicit-def $eflags :: mem
    %old = undef(type(0))

  lockedCompareAndExchange: |
    %old = G_ATOMIC_CMPXCHG %address, %expected, %new
    =>
    let accumulator = [$al, $ax, $eax, $rax][log2(memBits / 8)]
    let operands = [addressAt(inWordClass(%address)), inClass(%new, integerClass)]
    copyTo(accumulator, %expected)
    ("LCMPXCHG" + memBits) operands, implicitDef(accumulator), implicit-def $eflags, implicitUse(accumulator) :: mem
    %old = COPY:type(0)(accumulator)

  # Only a store may pass a later load, which only sequential consistency (7) between threads (not 0) forbids.
  fence: |
    G_FENCE order, scope
    =>
    if order == 7 and scope != 0 and not sse2:
      refuse "without SSE 2 there is no instruction for this fence"
    ("MFENCE" if order == 7 and scope != 0 else "MEMBARRIER") []
