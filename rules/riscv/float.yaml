# Floating point. What the chip lacks goes to the runtime library, by the generic rules.
define:
  isNativeFloat(i): type(i) == s32 and f or type(i) == s64 and d or type(i) == s16 and zfh
  roundTowardZero: 1
  roundDynamically: 7

opcodes:
  ? G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS, G_FCANONICALIZE, G_FCONSTANT,
    G_FMINNUM, G_FMAXNUM, G_FMINIMUMNUM, G_FMAXIMUMNUM
  : - legalIf(isNativeFloat(0))

  ? G_FMINIMUM, G_FMAXIMUM, G_FCEIL, G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND,
    G_INTRINSIC_ROUNDEVEN
  : - legalIf(isNativeFloat(0)) when zfa

  G_FPEXT, G_FPTRUNC:
    - unsupportedIf(zhinxmin and s16 in [element(0), element(1)], "selection cannot move a half that lives in an integer register")
  G_FCOPYSIGN, G_FPEXT, G_FPTRUNC:
    - legalIf(isNativeFloat(0) and isNativeFloat(1))

  G_STRICT_FADD, G_STRICT_FSUB, G_STRICT_FMUL, G_STRICT_FDIV:
    - expandIf(isNativeFloat(0), strictInstruction)

  G_FCMP:
    - legalIf(type(0) == word and isNativeFloat(1))
    - clampScalar(0, word, word) when isNativeFloat(1)

  G_IS_FPCLASS:
    - expandIf(isNativeFloat(1), classify)

  G_FPTOSI, G_FPTOUI:
    - legalIf(type(0) == word and isNativeFloat(1))
    - expandIf(64bit and type(0) == s32 and isNativeFloat(1), convertToLowWord)
    - minScalar(0, s32)
    - minScalar(0, word) when isNativeFloat(1)

  G_SITOFP, G_UITOFP:
    - legalIf(isNativeFloat(0) and type(1) == word)
    - minScalar(1, word) when isNativeFloat(0)

expansions:
  strictInstruction: |
    %dst = * %x, %y
    =>
    let name = "F" + routineIn(strictMnemonics) + ["_H", "_S", "_D"][log2(bits(0) / 16)]
    let class = "fpr" + bits(0)
    %dst = name inClass(%x, class), inClass(%y, class), roundDynamically, implicit $frm
    %dst = inClass(%dst, class)

  # `fclass` sets one bit for the class, in G_IS_FPCLASS's order but with the NaNs last.
  classify: |
    %dst = G_IS_FPCLASS %x, mask
    =>
    %dst = G_ICMP intpred(ne), G_AND(G_FCLASS:word(%x), (mask >> 2) | ((mask & 3) << 8)), 0

  convertToLowWord: |
    %dst = * %x
    =>
    %wide:word = (G_FCVT_W_RV64 if opcode == G_FPTOSI else G_FCVT_WU_RV64) %x, roundTowardZero
    %dst = trunc(%wide, s32)
