# Logarithms, exponentials, sine and cosine. The f32 instructions for base two neither read nor make denormals.
records:
  # A constant as the sum of two floats.
  Pair: [leading float, rest float]

define:
  # These follow the function's attributes, not its header.
  f32DenormalAttribute: attribute("denormal-fp-math-f32") if attribute("denormal-fp-math-f32") != "" else attribute("denormal-fp-math")
  mayBeDenormal(x): not (matches(f32DenormalAttribute, "*preserve-sign") or isNeverDenormal(x))
  isNeverDenormal(x): >-
    (writtenAs(x) == G_FPEXT and definedBy(x) == G_FPEXT and type(operandOf(x, 0)) == s16) or writtenAs(x) in
    [G_FFREXP, G_FSQRT, "llvm.amdgcn.frexp.mant", "llvm.amdgcn.log", "llvm.amdgcn.log.clamp", "llvm.amdgcn.exp2",
     "llvm.amdgcn.sqrt"]

  # Constants of the base, which is e or 10. A pair is a leading part and what it leaves out; a short pair's leading
  # part has only 12 digits, so that its product with another such number is exact.
  byBase(natural, decimal): natural if opcode in [G_FLOG, G_FEXP] else decimal
  logOfTwo: byBase(0x1.62e42fefa39efp-1, 0x1.34413509f79ffp-2)
  logOfTwoPair: byBase([0x1.62e42ep-1, 0x1.efa39ep-25], [0x1.344134p-2, 0x1.09f79ep-26])
  logOfTwoShortPair: byBase([0x1.62ep-1, 0x1.0bfbe8p-15], [0x1.344p-2, 0x1.3509f6p-18])
  logOfScale: byBase(0x1.62e43p4, 0x1.344136p3) # of 2^32
  log2OfBase: byBase(0x1.715476p0, 0x1.a934fp1)
  log2OfBasePair: byBase([0x1.715476p0, 0x1.4ae0bep-26], [0x1.a934fp1, 0x1.2f346ep-24])
  log2OfBaseShortPair: byBase([0x1.714p0, 0x1.47652ap-12], [0x1.a92p1, 0x1.4f0978p-11])

  # 2^1099 / 2π
  turnsPerRadian: >-
    (0x145F306DC9C882A53F84EAFA3EA69BB81B6C52B3278872083FCA2C757BD778AC36E48DC74849BA5C00C925DD413A << 368 |
     0x32439FC3BD63962534E7DD1046BEA5D768909D338E04D68BEFC827323AC7306A673E93908BF177BF250763FF12FF) << 364 |
     0xFBC0B301FDE5E2316B414DA3EDA6CFD9E4F96136E9E8C7ECD3CBFD45AEA4F758FD7CBE2F67A0E73EF14A525D4D7

expansions:
  # Every f16 is a normal f32.
  applyInF32(function): |
    %dst = * %x
    =>
    %dst = G_FPTRUNC G_INTRINSIC(function, G_FPEXT:s32(%x))

  # The hardware measures angles in turns, and older chips take only the first few.
  sineOrCosine(function): |
    %dst = * %x
    =>
    if not hasFlag("afn") and type(0) == s16:
      return G_FPTRUNC:s16(opcode(G_FPEXT:s32(%x)))
    %turns = G_FMUL %x, 0x1.45f306dc9c883p-3
    if not hasFlag("afn"):
      %turns = reducedTurns(%x, %turns)
    elif trig-reduced-range:
      %turns = G_INTRINSIC @llvm.amdgcn.fract, %turns
    %dst = G_INTRINSIC function, %turns

  # x / 2π without its whole turns, for a finite x of 1 or more; else `small`. With x = digits * 2^e, the bits of 1 / 2π
  # down to 2^-e give only whole turns, so the two words after those are enough.
  reducedTurns(%x, %small): |
    let width = bits(%x)
    let exponents = exponentBias(%x) + 1
    let table = turnsPerRadian >> (1099 - (exponentBias(%x) - fractionBits(%x) + 2 * width))
    %skipped = G_SUB 2 * exponentBias(%x), G_AND(trunc(G_LSHR(%x, fractionBits(%x)), s32), ones(exponentBits(%x)))
    let window = []
    for offset in range(0, exponents + 2 * width, width):
      let window = window + [const(type(%x), table >> offset & ones(width))]
    for level in range(log2(exponents / width) - 1, -1, -1):
      %moves = G_ICMP intpred(ne), G_AND(%skipped, width << level), 0
      let moved = []
      for index in range(0, (1 << level) + 2):
        let moved = moved + [G_SELECT(%moves, window[index + (1 << level)], window[index])]
      let window = moved
    %digits = G_OR G_AND(%x, ones(fractionBits(%x))), 1 << fractionBits(%x)
    %high, %low = G_FSHR(window[2], window[1], %skipped), G_FSHR(window[1], window[0], %skipped)
    %fraction:type(%x) = G_SITOFP G_ADD(G_MUL(%digits, %high), G_UMULH(%digits, %low))
    %turns = G_XOR G_FMUL(%fraction, 1.0 / (1 << width)), G_AND(%x, floatSignMask(%x))
    return G_SELECT(G_ICMP(intpred(ult), %skipped, exponents), %turns, %small)

  # log2(x), or log2(x * 2^32) for a denormal x, and which of the two it is.
  scaledLog2(%x): |
    %isTiny = G_FCMP floatpred(olt), %x, 0x1p-126
    ; LLVM 23 turns a product with a choice of float constants into a shift that it cannot select. These are their bits.
    %scale = G_SELECT:s32(%isTiny, 0x4F800000, 0x3F800000) if llvmRelease == 23 else G_SELECT:s32(%isTiny, 0x1p32, 1.0)
    return G_INTRINSIC(@llvm.amdgcn.log, G_FMUL(%x, %scale)), %isTiny

  log2F32: |
    %dst = G_FLOG2 %x
    =>
    if not mayBeDenormal(%x):
      return G_INTRINSIC(@llvm.amdgcn.log, %x)
    %log, %isTiny = scaledLog2(%x)
    %dst = G_FSUB %log, G_SELECT:s32(%isTiny, 32.0, 0.0)

  logarithmF16: |
    %dst = * %x
    =>
    if 16-bit-insts:
      return G_FMUL(G_FLOG2(%x), logOfTwo)
    %dst = G_FPTRUNC G_FMUL(G_INTRINSIC(@llvm.amdgcn.log, G_FPEXT:s32(%x)), logOfTwo)

  logarithmF32: |
    %dst = * %x
    =>
    if not mayBeDenormal(%x):
      %log = G_INTRINSIC @llvm.amdgcn.log, %x
      return G_FMUL(%log, logOfTwo) if hasFlag("afn") else changeBase(%log)
    %log, %isTiny = scaledLog2(%x)
    if hasFlag("afn"):
      %offset:s32 = G_SELECT %isTiny, -logOfScale, 0.0
      return G_FMA(%log, logOfTwo, %offset) if fast-fmaf else G_FADD(G_FMUL(%log, logOfTwo), %offset)
    %dst = G_FSUB changeBase(%log), G_SELECT:s32(%isTiny, logOfScale, 0.0)

  # log * logOfTwo, with the constant in more than single precision.
  changeBase(%log): |
    if fast-fmaf:
      %product, %error = productByFma(%log, logOfTwoPair)
    else:
      %product, %error = productByHalves(%log, logOfTwoShortPair, true)
    %sum = G_FADD %product, %error
    if hasFlag("nnan") and hasFlag("ninf"):
      return %sum
    return G_SELECT(G_FCMP(floatpred(olt), G_FABS(%log), infinity), %sum, %log)

  # x * (pair.leading + pair.rest), as a leading part and a small rest.
  productByFma(%x, pair): |
    %product = G_FMUL %x, pair.leading
    return %product, G_FMA(%x, pair.rest, G_FMA(%x, pair.leading, G_FNEG(%product)))

  # The same from x's upper and lower 12 digits. `headFirst` is the order in which the middle terms are added.
  productByHalves(%x, pair, headFirst): |
    %head = G_AND %x, 0xFFFFF000
    %tail = G_FSUB %x, %head
    let middle = [G_FMUL(%head, pair.rest), G_FMUL(%tail, pair.leading)]
    %rest = G_FADD middle[0 if headFirst else 1], G_FMUL(%tail, pair.rest)
    return G_FMUL(%head, pair.leading), G_FADD(middle[1 if headFirst else 0], %rest)

  exp2F32: |
    %dst = G_FEXP2 %x
    =>
    if not mayBeDenormal(%x):
      return G_INTRINSIC(@llvm.amdgcn.exp2, %x)
    %isTiny = G_FCMP floatpred(olt), %x, -126.0
    %power = G_INTRINSIC @llvm.amdgcn.exp2, G_FADD(%x, G_SELECT:s32(%isTiny, 64.0, 0.0))
    %dst = G_FMUL %power, G_SELECT:s32(%isTiny, 0x1p-64, 1.0)

  hardwareExp2(%x): |
    return G_INTRINSIC(@llvm.amdgcn.exp2, %x) if type(%x) == s32 else G_FEXP2(%x)

  roughExponential(%x): |
    if opcode == G_FEXP:
      return hardwareExp2(G_FMUL(%x, log2OfBase))
    return G_FMUL(hardwareExp2(G_FMUL(%x, log2OfBaseShortPair.leading)), hardwareExp2(G_FMUL(%x, log2OfBaseShortPair.rest)))

  exponentialF16: |
    %dst = * %x
    =>
    if hasFlag("afn"):
      return roughExponential(%x)
    %dst = G_FPTRUNC hardwareExp2(G_FMUL(G_FPEXT:s32(%x), log2OfBase))

  exponentialF32: |
    %dst = * %x
    =>
    if hasFlag("afn") and not mayBeDenormal(%x):
      return roughExponential(%x)
    elif hasFlag("afn"):
      ; Where the result would be denormal, compute base^(x + n) * base^-n.
      %isTiny = G_FCMP floatpred(olt), %x, byBase(-0x1.5d58ap6, -0x1.2f703p5)
      %power = roughExponential(G_SELECT(%isTiny, G_FADD(%x, byBase(64.0, 32.0)), %x))
      return G_SELECT(%isTiny, G_FMUL(%power, byBase(0x1.969d48p-93, 0x1.9f623ep-107)), %power)
    if fast-fmaf:
      %product, %error = productByFma(%x, log2OfBasePair)
    else:
      %product, %error = productByHalves(%x, log2OfBaseShortPair, false)
    ; 2^(whole + fraction), where only the fraction goes through the hardware's estimate.
    %whole = G_INTRINSIC_ROUNDEVEN %product
    %fraction = G_FADD G_FSUB(%product, %whole), %error
    ; A NaN passes both tests below, and its conversion alone would be poison.
    %power = G_FLDEXP hardwareExp2(%fraction), G_FREEZE(G_FPTOSI:s32(%whole))
    %dst = G_SELECT G_FCMP(floatpred(olt), %x, byBase(-0x1.9d1dap6, -0x1.66d3e8p5)), 0.0, %power
    if not hasFlag("ninf"):
      %dst = G_SELECT G_FCMP(floatpred(ogt), %x, byBase(0x1.62e43p6, 0x1.344136p5)), infinity, %dst

  # A negative base gives the sign to an odd power, and has no power that is a fraction.
  powerByLogarithm: |
    %dst = G_FPOW %x, %y
    =>
    if hasFlag("afn") or definedBy(%x) == G_FABS and type(0) == s32:
      return powerOfPositive(%x, %y)
    elif type(0) == s16:
      return G_FPTRUNC:s16(G_FPOW(G_FPEXT:s32(%x), G_FPEXT:s32(%y)))
    %half = G_FMUL %y, 0.5
    %isWhole = G_FCMP floatpred(oeq), G_INTRINSIC_TRUNC(%y), %y
    %isOdd = G_AND %isWhole, G_FCMP(floatpred(one), G_INTRINSIC_TRUNC(%half), %half)
    %dst = G_FCOPYSIGN powerOfPositive(G_FABS(%x), %y), G_SELECT(%isOdd, %x, 0.0)
    if not hasFlag("nnan"):
      %dst = G_SELECT G_IS_FPCLASS:s1(%x, negativeFiniteClasses), G_SELECT(%isWhole, %dst, nan), %dst

  # In the legacy product, zero times anything is zero, so that x^0 and 1^y are 1.
  powerOfPositive(%x, %y): |
    %log = G_FLOG2 %x
    if type(0) == s32:
      return G_FEXP2(G_INTRINSIC(@llvm.amdgcn.fmul.legacy, %log, %y))
    return G_FEXP2(G_FPTRUNC:s16(G_INTRINSIC(@llvm.amdgcn.fmul.legacy, G_FPEXT:s32(%log), G_FPEXT:s32(%y))))
