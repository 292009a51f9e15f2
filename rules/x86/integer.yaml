# Integers. Most instructions come in 8, 16, 32 and 64 bits.
opcodes:
  # LLVM 22 calls this legal, but selects it together with a malformed instruction.
  G_SMULH:
    - lowerIf(isRegisterSize(0))

  G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR, G_UMULH, G_SMULH, G_UDIV, G_SDIV, G_UREM, G_SREM:
    - legalIf(isRegisterSize(0))
    - toRegisterSize(0)

  G_UDIV, G_SDIV, G_UREM, G_SREM:
    - libcallFor(doubleWord) when not isWindows64
  G_UDIVREM, G_SDIVREM:
    - expandFor(quotientAndRemainder, s8, s16, s32, word, doubleWord)

  # LLVM 22 calls these legal, but selects them with the incoming carry inverted.
  G_UADDE, G_USUBE:
    - lowerIf(isRegisterSize(0))

  G_UADDO, G_USUBO:
    - legalIf(isRegisterSize(0) and type(1) == s8)
    - clampScalar(1, s8, s8)

  G_SHL, G_LSHR, G_ASHR:
    - legalIf(isRegisterSize(0) and type(1) == s8)
    - toRegisterSize(0)
    - clampScalar(1, s8, s8) when isRegisterSize(0)

  G_BSWAP:
    - legalFor(s32, word)
    - toRegisterSize(0, 32)

  G_CTPOP:
    - countsInRegister when popcnt
  G_CTLZ:
    - countsInRegister when lzcnt
  G_CTTZ:
    - countsInRegister when bmi
  G_CTTZ_ZERO_UNDEF:
    - countsInRegister
  G_CTPOP, G_CTLZ, G_CTTZ, G_CTLZ_ZERO_UNDEF:
    - scalarSameSizeAs(0, 1) when isRegisterSize(1)
    - lowerIf(isRegisterSize(1))

  ? G_SEXT_INREG, G_SADDO, G_SSUBO, G_SADDE, G_SSUBE, G_UMULO, G_SMULO, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABS, G_ABDS,
    G_ABDU, G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT, G_USHLSAT, G_SSHLSAT, G_BITREVERSE
  : - lowerIf(isRegisterSize(0))
    - toRegisterSize(0)

  G_ICMP:
    - legalIf(type(0) == s8 and (isRegisterSize(1) or type(1) == p0))
    - toRegisterSize(1)

define:
  # The count has the operand's type.
  countsInRegister: >-
    legalFor([s16, s16], [s32, s32], [word, word]) or toRegisterSize(1, 16) or isRegisterSize(1) and scalarSameSizeAs(0, 1)
