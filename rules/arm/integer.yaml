# Integers. Selection has no carries and no high products, so the generic rules make those of plain instructions.
define:
  hasDivision: hwdiv if isThumb else hwdiv-arm

opcodes:
  G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR:
    - legalFor(s32)

  G_SHL, G_LSHR, G_ASHR:
    - legalFor([s32, s32])

  G_SDIV, G_UDIV:
    - legalFor(s32) when hasDivision
  G_SREM, G_UREM, G_SDIVREM, G_UDIVREM:
    - lowerFor(s32) when hasDivision
  G_SDIV, G_UDIV, G_SREM, G_UREM:
    - libcallFor(s32, s64)
  G_SDIVREM, G_UDIVREM:
    - expandFor(callDivision, s32, s64) when hasEabiRoutines
    - expandFor(quotientAndRemainder, s32, s64)

  G_CTLZ:
    - legalFor([s32, s32]) when v5t

  G_ICMP:
    - legalFor([s1, s32], [s1, p0])
