# A machine in the style of the 6502: bytes, pointers of 16 bits, a carry flag, shifts by one, and no multiplier.
format: 2
target: eight-bit
extends: [generic]

triples:
  eightbit: []
pointers:
  p0: 16
instructions:
  RTS, JMP: [terminator, barrier]
  G_SHL_CARRY, G_SHR_CARRY: [pure]

define:
  replace registerBits: 8
  replace conditionType: s1
  replace indexType: s8
  replace stackPointer: $sp
  replace widestDivision: 64
  replace maxInlineBytes: 8
  isLibraryInteger: type(0) in [s8, s16, s32, s64]
  toLibrarySize: isScalar(0) and bits(0) < 64 and widenScalarToNextPow2(0, 8)

opcodes:
  G_CONSTANT, G_IMPLICIT_DEF, G_FREEZE, G_PHI:
    - legalFor(s1, s8, p0)
  G_AND, G_OR, G_XOR, G_ADD, G_SUB:
    - legalFor(s8)
  G_UADDO, G_UADDE, G_USUBO, G_USUBE:
    - legalFor([s8, s1])
    - clampScalar(1, s1, s1)
  G_ICMP:
    - legalFor([s1, s8])
  G_SELECT:
    - legalFor([s8, s1], [p0, s1])
  G_BRCOND:
    - legalFor(s1)

  G_SHL, G_LSHR, G_ASHR:
    - expandIf(isScalar(0), shiftInLoop) when bits(0) <= 16
    - expandFor(shiftByOnes, s8)
    - expandIf(isScalar(0) and bits(0) > 8, shiftByMovingBits)
    - libcallFor(s32, s64)
    - toLibrarySize
  G_MUL, G_UDIV, G_SDIV, G_UREM, G_SREM:
    - libcallIf(isLibraryInteger)
    - toLibrarySize
  G_UDIVREM, G_SDIVREM:
    - expandIf(isLibraryInteger, quotientAndRemainder)
  G_UMULH:
    - expandFor(highByte, s8)

  # A flag goes to and from a byte, and a pointer is a pair of bytes.
  G_TRUNC:
    - legalFor([s1, s8])
  G_ZEXT, G_ANYEXT:
    - legalFor([s8, s1])
  G_MERGE_VALUES:
    - legalFor([s16, s8])
  G_UNMERGE_VALUES:
    - legalFor([s8, s16])
  G_INTTOPTR:
    - legalFor([p0, s16])
  G_PTRTOINT:
    - legalFor([s16, p0])
  G_FRAME_INDEX, G_GLOBAL_VALUE, G_BLOCK_ADDR, G_JUMP_TABLE, G_BRINDIRECT, G_VASTART:
    - legalFor(p0)

  G_LOAD, G_STORE:
    - legalIf(type(0) == s8 and memBits == 8)
  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - libcall()
  G_VAARG:
    - lowerIf(not isVector(0))

intrinsics:
  llvm.va_copy:
    - expand(copyVariableArguments(2))

expansions:
  # Each instruction takes a bit in from the carry, and gives the one that it shifts out.
  shiftByOnes: |
    %dst = * %x, %amount
    =>
    for step in range(0, min(unsignedConstant(%amount), 8)):
      %fill = G_ICMP(intpred(slt), %x, 0) if opcode == G_ASHR else const(s1, 0)
      %x, %carry:s1 = (G_SHL_CARRY if opcode == G_SHL else G_SHR_CARRY) %x, %fill
    %dst = %x

  highByte: |
    %dst = G_UMULH %a, %b
    =>
    %dst = slice(G_MUL(zext(%a, s16), zext(%b, s16)), 8, s8)

  shiftsLeft: |
    %dst, %out = * %x, %carry
    =>
    %dst, %out = pack(s8, %carry, trunc(%x, s7)), slice(%x, 7, s1)

  shiftsRight: |
    %dst, %out = * %x, %carry
    =>
    %dst, %out = pack(s8, slice(%x, 1, s7), %carry), trunc(%x, s1)

meanings:
  G_SHL_CARRY: shiftsLeft
  G_SHR_CARRY: shiftsRight
