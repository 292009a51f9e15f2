# What calls and the target's own instructions do, for `gisel run` and `gisel verify`. The legalizer does not read this.
define:
  calleeWordRegisters: "[[$x10], [$x11], [$x12], [$x13], [$x14], [$x15], [$x16], [$x17]]"
  calleeFloatRegisters(bits): >-
    [] if bits > abiFloatBits else [[$f10_d, $f10_f, $f10_h], [$f11_d, $f11_f, $f11_h], [$f12_d, $f12_f, $f12_h]]
  calleeExtendsInt: true

meanings:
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

expansions:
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
