# Logarithms, exponentials, sine and cosine. The f32 instructions for base two neither read nor make denormals.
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
    %turns = G_FMUL %x, 0x1.45f306dc9c883p-3
    if trig-reduced-range:
      %turns = G_INTRINSIC @llvm.amdgcn.fract, %turns
    %dst = G_INTRINSIC function, %turns

  # log2(x), or log2(x * 2^32) for a denormal x, and which of the two it is.
  scaledLog2(%x): |
    %isTiny = G_FCMP floatpred(olt), %x, 0x1p-126
    return G_INTRINSIC(@llvm.amdgcn.log, G_FMUL(%x, G_SELECT:s32(%isTiny, 0x1p32, 1.0))), %isTiny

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

  # x * (pair[0] + pair[1]), as a leading part and a small rest.
  productByFma(%x, pair): |
    %product = G_FMUL %x, pair[0]
    return %product, G_FMA(%x, pair[1], G_FMA(%x, pair[0], G_FNEG(%product)))

  # The same from x's upper and lower 12 digits. `headFirst` is the order in which the middle terms are added.
  productByHalves(%x, pair, headFirst): |
    %head = G_AND %x, 0xFFFFF000
    %tail = G_FSUB %x, %head
    let middle = [G_FMUL(%head, pair[1]), G_FMUL(%tail, pair[0])]
    %rest = G_FADD middle[0 if headFirst else 1], G_FMUL(%tail, pair[1])
    return G_FMUL(%head, pair[0]), G_FADD(middle[1 if headFirst else 0], %rest)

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
    return G_FMUL(hardwareExp2(G_FMUL(%x, log2OfBaseShortPair[0])), hardwareExp2(G_FMUL(%x, log2OfBaseShortPair[1])))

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
    %power = G_FLDEXP hardwareExp2(%fraction), G_FPTOSI:s32(%whole)
    %dst = G_SELECT G_FCMP(floatpred(olt), %x, byBase(-0x1.9d1dap6, -0x1.66d3e8p5)), 0.0, %power
    if not hasFlag("ninf"):
      %dst = G_SELECT G_FCMP(floatpred(ogt), %x, byBase(0x1.62e43p6, 0x1.344136p5)), infinity, %dst

  # In the legacy product, zero times anything is zero, so that x^0 and 1^y are 1.
  powerByLogarithm: |
    %dst = G_FPOW %x, %y
    =>
    %log = G_FLOG2 %x
    if type(0) == s32:
      return G_FEXP2(G_INTRINSIC(@llvm.amdgcn.fmul.legacy, %log, %y))
    %dst = G_FEXP2 G_FPTRUNC:s16(G_INTRINSIC(@llvm.amdgcn.fmul.legacy, G_FPEXT:s32(%log), G_FPEXT:s32(%y)))
