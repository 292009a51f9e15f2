# What calls and the target's own instructions do, for `gisel run` and `gisel verify`. The legalizer does not read this.
define:
  calleeWordRegisters: "[[$x10], [$x11], [$x12], [$x13], [$x14], [$x15], [$x16], [$x17]]"
  calleeFloatRegisters(bits): >-
    [] if bits > abiFloatBits else [[$f10_d, $f10_f, $f10_h], [$f11_d, $f11_f, $f11_h], [$f12_d, $f12_f, $f12_h]]
  calleeExtendsInt: true

meanings:
  FADD_H, FADD_S, FADD_D: meansArithmetic(G_STRICT_FADD, [roundDynamically])
  FSUB_H, FSUB_S, FSUB_D: meansArithmetic(G_STRICT_FSUB, [roundDynamically])
  FMUL_H, FMUL_S, FMUL_D: meansArithmetic(G_STRICT_FMUL, [roundDynamically])
  FDIV_H, FDIV_S, FDIV_D: meansArithmetic(G_STRICT_FDIV, [roundDynamically])
  PseudoLLA: meansAddress
  PseudoCALL: meansCall
  ADJCALLSTACKDOWN: meansCallStart
  ADJCALLSTACKUP: meansCallEnd
  G_SLLW: meansShiftOfLowWord(G_SHL)
  G_SRLW: meansShiftOfLowWord(G_LSHR)
  G_SRAW: meansShiftOfLowWord(G_ASHR)
  G_ROLW: meansShiftOfLowWord(G_ROTL)
  G_RORW: meansShiftOfLowWord(G_ROTR)
  G_DIVW: meansOnLowWords(G_SDIV)
  G_DIVUW: meansOnLowWords(G_UDIV)
  G_REMUW: meansOnLowWords(G_UREM)
  G_CLZW: meansOnLowWords(G_CTLZ)
  G_CTZW: meansOnLowWords(G_CTTZ)
  G_FCVT_W_RV64: meansConversionToWord(G_FPTOSI)
  G_FCVT_WU_RV64: meansConversionToWord(G_FPTOUI)
  G_FCLASS: meansClass
  G_READ_VLENB: meansVectorBytes
  G_VMSET_VL: meansMask(1)
  G_VMCLR_VL: meansMask(0)
  G_VMV_V_V_VL: meansVectorMove
  G_VSLIDEDOWN_VL: meansSlide(false)
  G_VSLIDEUP_VL: meansSlide(true)
  G_SPLAT_VECTOR_SPLIT_I64_VL: meansSplatOfHalves

expansions:
  meansAddress: |
    %dst = * symbol
    =>
    %dst = addressOfSymbol(hook("spelling", symbol))

  meansShiftOfLowWord(shift): |
    %dst = * %x, %amount
    =>
    %dst = sext(shift(trunc(%x, s32), G_AND(trunc(%amount, s32), 31)), s64)

  meansOnLowWords(operation): |
    %dst = * operands...
    =>
    let words = []
    for operand in operands:
      let words = words + [trunc(operand, s32)]
    %dst = sext(operation(words), s64)

  meansConversionToWord(conversion): |
    %dst = * %x, rounding
    =>
    if rounding != roundTowardZero:
      decline
    %dst = sext(conversion:s32(%x), s64)

  meansClass: |
    %dst = * %x
    =>
    %dst = const(type(0), 0)
    for bit in range(0, 10):
      %dst = G_OR %dst, G_SHL(zext(G_IS_FPCLASS:s1(%x, 1 << ((bit + 2) % 10)), type(0)), bit)

  meansVectorBytes: |
    %dst = *
    =>
    %dst = G_VSCALE 8

  wordOperand(operand): |
    return zext(operand, word) if isRegister(operand) else const(word, operand)

  # The lanes of `%body` below the vector length, and then those of `%tail`. A length of -1 stands for all.
  upToLength(count, %body, %tail): |
    let isActive = []
    for i in range(0, lanes(%body)):
      let isActive = isActive + [G_ICMP(intpred(ugt), wordOperand(count), i)]
    return G_SELECT(pack(withElement(%body, s1), isActive), %body, %tail)

  meansMask(bit): |
    %dst = * count
    =>
    %dst = upToLength(count, const(type(0), bit), undef(type(0)))

  meansVectorMove: |
    %dst = * %old, %new, count
    =>
    %dst = upToLength(count, %new, %old)

  meansSplatOfHalves: |
    %dst = * %old, %low, %high, count
    =>
    %dst = upToLength(count, splat(type(0), pack(s64, %low, %high)), %old)

  # Sliding down brings in zeros, and sliding up keeps the lanes below the offset. The policy frees the tail (1) and
  # the lanes that the mask leaves out (2).
  meansSlide(isUp): |
    %dst = * %old, %source, %offset, %mask, count, policy
    =>
    let slid = []
    for i in range(0, lanes(0)):
      %from = G_SUB(i, %offset) if isUp else G_ADD(%offset, i)
      %outside = slice(%old, i * elementBits(0), element(0)) if isUp else const(element(0), 0)
      let slid = slid + [G_SELECT(G_ICMP(intpred(ult), %from, lanes(0)), G_EXTRACT_VECTOR_ELT(%source, %from), %outside)]
    %body = G_SELECT %mask, pack(type(0), slid), undef(type(0)) if policy & 2 != 0 else %old
    %dst = upToLength(count, %body, undef(type(0)) if policy & 1 != 0 else %old)
