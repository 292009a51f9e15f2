# Integers. There are no carries and no conditions of one bit: all is done in words.
opcodes:
  G_ADD, G_SUB, G_MUL, G_UMULH, G_AND, G_OR, G_XOR:
    - legalFor(s32)

  G_SHL, G_LSHR, G_ASHR:
    - legalFor([s32, s32])

  G_SDIV, G_UDIV, G_SREM, G_UREM:
    - legalFor(s32)
    - libcallFor(s64)
  G_SDIVREM, G_UDIVREM:
    - expandFor(quotientAndRemainder, s32, s64)

  G_BSWAP:
    - legalFor(s32) when mips32r2
  G_CTLZ:
    - legalFor([s32, s32]) when not (mips1 or mips2)

  G_ICMP:
    - legalFor([s32, s32], [s32, p0])
