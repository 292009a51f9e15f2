# Integers. Registers hold one word, and RV64 has instructions of its own for the low 32 bits.
define:
  hasRotations: zbb or zbkb
  isWordOperation: 64bit and type(0) == s32
  # The most instructions that are worth spending on a constant, rather than a load.
  constantBudget: 5

opcodes:
  G_ADD, G_SUB, G_AND, G_OR, G_XOR:
    - legalFor(word)
  G_ADD, G_SUB:
    - expandIf(isWordOperation, keepExtendedBySign)

  G_SHL, G_LSHR, G_ASHR:
    - legalFor([word, word])
    - expandIf(isWordOperation, shiftLowWord)

  G_MUL, G_UMULH, G_SMULH:
    - legalFor(word) when zmmul
  G_MUL:
    - libcallFor(word, doubleWord) when not zmmul
    - minScalar(0, doubleWord) when not zmmul and bits(0) > registerBits
  G_UMULH, G_SMULH:
    - expandFor(highProductByWidening, word) when not zmmul
  G_UMULO, G_SMULO:
    - widenScalarFor(changeTo(0, doubleWord), word) when not zmmul

  G_UADDO, G_USUBO:
    - lowerIf(isScalar(0) and bits(0) < registerBits)

  G_SDIV:
    - expandIf(isWordOperation, onLowWords(G_DIVW)) when m
  G_UDIV:
    - expandIf(isWordOperation, onLowWords(G_DIVUW)) when m
  G_UREM:
    - expandIf(isWordOperation, onLowWords(G_REMUW)) when m
  G_UDIV, G_UREM:
    - expandFor(divisionByConstant, doubleWord) when zmmul
  G_SDIV, G_UDIV, G_SREM, G_UREM:
    - legalFor(word) when m
    - libcallFor(word, doubleWord)
  G_SDIVREM, G_UDIVREM:
    - expandFor(quotientAndRemainder, word, doubleWord)

  G_SMIN, G_SMAX, G_UMIN, G_UMAX:
    - legalFor(word) when zbb
    - lowerIf(isScalar(0) and bits(0) > registerBits)
  G_UMIN, G_UMAX:
    - expandIf(isScalar(0) and bits(0) < registerBits, inCheaperExtension)

  G_ROTL:
    - expandIf(isWordOperation, onLowWords(G_ROLW)) when hasRotations
  G_ROTR:
    - expandIf(isWordOperation, onLowWords(G_RORW)) when hasRotations
  G_ROTL, G_ROTR:
    - legalFor([word, word]) when hasRotations
    - expandFor(rotateByNegatedAmount, [word, word])
    - clampScalar(1, word, word) when hasRotations and type(0) == word

  G_BSWAP:
    - legalFor(word) when hasRotations
    - lowerFor(s16, s32) when not hasRotations

  G_CTLZ, G_CTTZ, G_CTPOP:
    - legalFor([word, word]) when zbb
  G_CTLZ, G_CTLZ_ZERO_UNDEF, G_CTTZ, G_CTTZ_ZERO_UNDEF, G_CTPOP:
    - lowerIf(isScalar(1) and bits(1) < registerBits) when not zbb
  G_CTLZ, G_CTLZ_ZERO_UNDEF:
    - expandIf(64bit and type(1) == s32, onLowWords(G_CLZW)) when zbb
  G_CTTZ, G_CTTZ_ZERO_UNDEF:
    - expandIf(64bit and type(1) == s32, onLowWords(G_CTZW)) when zbb

  G_BITREVERSE:
    - lowerIf(isScalar(0) and bits(0) < registerBits)

  G_SEXT_INREG:
    - legalIf(type(0) == word and (immediate == 32 or zbb and immediate in [8, 16]))

  G_ICMP:
    - legalFor([word, word], [word, p0])
    - expandIf(type(0) == word and isScalar(1) and bits(1) < registerBits, compareInCheaperExtension)

expansions:
  # These read the low 32 bits of each operand.
  onLowWords(instruction): |
    %dst = * operands...
    =>
    let words = []
    for operand in operands:
      let words = words + [anyext(operand, word) if bits(operand) >= 32 else zext(operand, word)]
    %result = (instruction) words
    %dst = zext(%result, type(0))

  # `addw` and `subw` cost no more than `add` and `sub`, and then every use can have the one result.
  keepExtendedBySign: |
    %dst = * %a, %b
    =>
    %dst = trunc(G_SEXT_INREG(opcode(anyext(%a, word), anyext(%b, word)), 32), s32)

  # Both extensions keep equality and the unsigned order. Takes the one that the values have, or get most cheaply.
  cheaperExtensionOf(values): |
    let bySign = 0
    let byZeros = 0
    for %value in values:
      let spare = registerBits - bits(%value)
      %whole = anyext(%value, word)
      if not isConstant(%value):
        let bySign = bySign + (0 if signBits(%whole) > spare else 1 if bits(%value) == 32 or zbb and bits(%value) in [8, 16] else 2)
        let byZeros = byZeros + (0 if leadingZeros(%whole) >= spare else 1 if bits(%value) <= 11 or zbb and bits(%value) == 16 else 2)
    let extended = []
    for %value in values:
      let extended = extended + [sext(%value, word) if bySign < byZeros or bySign == byZeros and bits(%value) == 32 else zext(%value, word)]
    return extended

  inCheaperExtension: |
    %dst = G_UMIN|G_UMAX values...
    =>
    %dst = trunc(opcode(cheaperExtensionOf(values)), type(0))

  compareInCheaperExtension: |
    %dst = G_ICMP order, values...
    =>
    if order in [intpred(slt), intpred(sle), intpred(sgt), intpred(sge)]:
      decline
    %dst = G_ICMP order, cheaperExtensionOf(values)

  # A shift reads only the low bits of its amount, so selection drops both masks.
  rotateByNegatedAmount: |
    %dst = G_ROTL|G_ROTR %x, %amount
    =>
    %forward, %backward = G_AND(%amount, registerBits - 1), G_AND(G_SUB(0, %amount), registerBits - 1)
    %dst = G_OR G_SHL(%x, %forward if opcode == G_ROTL else %backward), G_LSHR(%x, %backward if opcode == G_ROTL else %forward)

  # Selection finds the word form of a shift by a constant itself.
  shiftLowWord: |
    %dst = * _, %amount
    =>
    if isConstant(%amount):
      decline
    %dst = onLowWords(G_SLLW if opcode == G_SHL else G_SRLW if opcode == G_LSHR else G_SRAW)

  highProductByWidening: |
    %dst = G_UMULH|G_SMULH %a, %b
    =>
    let isSigned = opcode == G_SMULH
    %dst = slice(G_MUL(extended(%a, doubleWord, isSigned), extended(%b, doubleWord, isSigned)), registerBits, word)

  keepCheapConstant: |
    %dst = G_CONSTANT value
    =>
    if min(buildingCost(value), costByLeadingZeros(value)) <= constantBudget:
      keep
    ; Two equal halves take a shift and an addition more than one.
    let low = signExtended(value, 32)
    if value - low == signExtended(low << 32, 64):
      keep
    %dst = loadFromPool

  # Twelve bits are added at a time, with a shift over any zeros above them, until `lui` and `addiw` can do the rest.
  buildingCost(value): |
    let cost = 0
    for step in range(0, 3):
      if value != signExtended(value, 32):
        let low = signExtended(value, 12)
        let cost = cost + (1 if low == 0 else 2)
        let value = signExtended(value - low, 64)
        let value = value >> log2(value & -value)
    return cost + (1 if value == signExtended(value, 12) or value & 0xFFF == 0 else 2)

  # The same constant moved to the top, and then shifted down.
  costByLeadingZeros(value): |
    if value <= 0:
      return buildingCost(value)
    let zeros = 63 - log2(value)
    return 1 + min(buildingCost(signExtended(value << zeros, 64)), buildingCost(signExtended(value << zeros | ones(zeros), 64)))
