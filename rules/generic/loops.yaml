# Lowerings that loop at run time.
define:
  # Whether `while` may test a plain value. Where lanes run in step it may not, and only counted loops are made.
  export hasLoops: true
  export hasCountedLoops: hasLoops
  # The widest division that is written out digit by digit.
  export widestUnrolledDivision: 1024
  plainOperations: >-
    [[G_ATOMICRMW_ADD, G_ADD], [G_ATOMICRMW_SUB, G_SUB], [G_ATOMICRMW_AND, G_AND], [G_ATOMICRMW_OR, G_OR],
     [G_ATOMICRMW_XOR, G_XOR], [G_ATOMICRMW_MAX, G_SMAX], [G_ATOMICRMW_MIN, G_SMIN], [G_ATOMICRMW_UMAX, G_UMAX],
     [G_ATOMICRMW_UMIN, G_UMIN], [G_ATOMICRMW_USUB_SAT, G_USUBSAT], [G_ATOMICRMW_FADD, G_FADD], [G_ATOMICRMW_FSUB, G_FSUB],
     [G_ATOMICRMW_FMAX, G_FMAXNUM], [G_ATOMICRMW_FMIN, G_FMINNUM], [G_ATOMICRMW_FMAXIMUM, G_FMAXIMUM],
     [G_ATOMICRMW_FMINIMUM, G_FMINIMUM], [G_ATOMICRMW_FMAXIMUMNUM, G_FMAXIMUMNUM], [G_ATOMICRMW_FMINIMUMNUM, G_FMINIMUMNUM]]

expansions:
  # For machines that shift by one bit at a time. Shifts by constants are left to the rules that follow.
  export shiftInLoop: |
    %dst = G_SHL|G_LSHR|G_ASHR %x, %amount
    =>
    if isConstant(%amount):
      decline
    %left = trunc(%amount, word) if bits(%amount) > registerBits and bits(0) <= 1 << registerBits else %amount
    while G_ICMP(intpred(ne), %left, 0):
      %x = opcode %x, 1
      %left = G_SUB %left, 1
    %dst = %x

  # A counted loop carries a mask of the lanes that are done. Where there are no lanes, nothing reads it.
  export finishedLanes(%left, earlier = []): |
    return undef(word)

  export goesOn(%left, %finished): |
    return G_ICMP(intpred(ne), %left, 0)

  export resumeLanes(%finished): |
    return

  # Byte by byte. A move goes from the end if its target lies above its source.
  copyInLoop: |
    G_MEMCPY|G_MEMCPY_INLINE|G_MEMMOVE %to, %from, %length
    =>
    %left = zext(%length, scalar(max(bits(%to), bits(%from))))
    %offset, %step = const(%left, 0), const(%left, 1)
    if opcode == G_MEMMOVE:
      if type(%to) != type(%from):
        refuse "it is not known which of two address spaces lies above the other"
      %goesDown = G_ICMP intpred(ugt), %to, %from
      %offset, %step = G_SELECT(%goesDown, G_SUB(%left, 1), %offset), G_SELECT(%goesDown, -1, %step)
    %finished = finishedLanes(%left)
    while goesOn(%left, %finished):
      %byte:s8 = G_LOAD G_PTR_ADD(%from, trunc(%offset, scalar(bits(%from)))) :: anyByteOf(mem[1])
      G_STORE %byte, G_PTR_ADD(%to, trunc(%offset, scalar(bits(%to)))) :: anyByteOf(mem[0])
      %offset, %left = G_ADD(%offset, %step), G_SUB(%left, 1)
      %finished = finishedLanes(%left, [%finished])
    resumeLanes(%finished)

  fillInLoop(%to, %byte, %length): |
    %left = zext(%length, scalar(bits(%to)))
    %finished = finishedLanes(%left)
    while goesOn(%left, %finished):
      %left = G_SUB %left, 1
      G_STORE %byte, G_PTR_ADD(%to, %left) :: anyByteOf(mem[0])
      %finished = finishedLanes(%left, [%finished])
    resumeLanes(%finished)

  # One bit of the quotient in each round. The bit that leaves the remainder makes it fit.
  divisionInLoop(%dividend, %divisor): |
    let t = type(%dividend)
    %quotient, %remainder, %left = %dividend, const(t, 0), const(s16, bits(t))
    while G_ICMP(intpred(ne), %left, 0):
      %overflows = slice(%remainder, bits(t) - 1, s1)
      %remainder = G_OR G_SHL(%remainder, 1), G_LSHR(%quotient, bits(t) - 1)
      %fits = G_OR %overflows, G_ICMP(intpred(uge), %remainder, %divisor)
      %remainder = G_SELECT %fits, G_SUB(%remainder, %divisor), %remainder
      %quotient, %left = G_OR(G_SHL(%quotient, 1), zext(%fits, t)), G_SUB(%left, 1)
    return %quotient, %remainder

  # For an atomic operation that a target has only as a compare-and-exchange. The first guess of the old value is zero.
  export exchangeInLoop: |
    %old = * %address, %value
    =>
    let integer = scalar(bits(0))
    %seen, %failed = const(integer, 0), const(s1, 1)
    while %failed:
      %expected = %seen
      %new = cast(atomicUpdate(cast(%expected, type(0)), %value), integer)
      %seen = G_ATOMIC_CMPXCHG %address, %expected, %new :: asExchange(mem[0])
      %failed = G_ICMP intpred(ne), %seen, %expected
    %old = cast(%seen, type(0))

  atomicUpdate(%old, %value): |
    if opcode == G_ATOMICRMW_XCHG:
      return %value
    elif opcode == G_ATOMICRMW_NAND:
      return G_XOR(G_AND(%old, %value), -1)
    elif opcode == G_ATOMICRMW_UINC_WRAP:
      return G_SELECT(G_ICMP(intpred(uge), %old, %value), 0, G_ADD(%old, 1))
    elif opcode == G_ATOMICRMW_UDEC_WRAP:
      return G_SELECT(G_OR(G_ICMP(intpred(eq), %old, 0), G_ICMP(intpred(ugt), %old, %value)), %value, G_SUB(%old, 1))
    elif opcode == G_ATOMICRMW_USUB_COND:
      return G_SELECT(G_ICMP(intpred(uge), %old, %value), G_SUB(%old, %value), %old)
    for pair in plainOperations:
      if pair[0] == opcode:
        return (pair[1])(%old, %value)
    refuse "it is not known what this atomic operation computes"

  # Touches each page on the way down, so that the guard page is met in order.
  export allocateInLoop(pageBytes): |
    %top = loweredStackPointer
    %probe = G_PTR_ADD COPY:type(0)(stackPointer), -pageBytes
    while G_ICMP(intpred(ugt), %probe, %top):
      copyTo(stackPointer, %probe)
      G_STORE const(word, 0), %probe :: access("volatile store", word, registerBits / 8, 0)
      %probe = G_PTR_ADD %probe, -pageBytes
    copyTo(stackPointer, %top)
    %touched:word = G_LOAD %top :: access("volatile load", word, registerBits / 8, 0)
    return %top
