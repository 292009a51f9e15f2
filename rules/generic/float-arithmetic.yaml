define:
  # Like LLVM, this goes by the instruction that the input has for the operand, so both quiet the same operands.
  isWrittenQuiet(x): >-
    writtenAs(x) in [G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FREM, G_FMA, G_FMAD, G_FSIN, G_FCOS, G_FPEXT, G_FPTRUNC,
                     G_FCANONICALIZE, G_FMINNUM_IEEE, G_FMAXNUM_IEEE]
    or hasFlag("nnan", x)
    or writtenAs(x) in [G_FCONSTANT, G_BUILD_VECTOR] and neverSignalling(x)
    or writtenAs(x) in [G_FMINNUM, G_FMAXNUM] and neverSignalling(x) and definedBy(x) in [G_FMINNUM_IEEE, G_FMAXNUM_IEEE]
       and anyOf([0, 1], definedBy(operandOf(x, it)) != G_FCANONICALIZE)

lowerings:
  G_FSUB, G_STRICT_FSUB: subtractByAdding
  G_FMAD: multiplyThenAdd
  G_FREM: remainderByLongDivision
  G_FPOWI: powerOfConvertedExponent
  G_FSINCOS: sineAndCosine
  G_FMODF: splitOffFraction
  G_FMINNUM, G_FMINIMUMNUM: minMaxOfQuietOperands(G_FMINNUM_IEEE)
  G_FMAXNUM, G_FMAXIMUMNUM: minMaxOfQuietOperands(G_FMAXNUM_IEEE)
  G_FMINIMUM: minMaxPassingNan(G_FMINNUM_IEEE)
  G_FMAXIMUM: minMaxPassingNan(G_FMAXNUM_IEEE)

expansions:
  # For the meanings of instructions on two floats, which must have these immediates next.
  export meansArithmetic(operation, immediates = []): |
    %dst = * %x, %y, rest...
    =>
    if sublist(rest, 0, length(immediates)) != immediates:
      decline
    %dst = (operation) %x, %y

  subtractByAdding: |
    %dst = G_FSUB|G_STRICT_FSUB %x, %y
    =>
    %dst = (G_FADD if opcode == G_FSUB else G_STRICT_FADD) %x, G_FNEG(%y)

  multiplyThenAdd: |
    %dst = G_FMAD %x, %y, %z
    =>
    %dst = G_FADD G_FMUL(%x, %y), %z

  # Exact, unlike x - trunc(x / y) * y. The exponents' gap is closed in steps so small that the estimated quotient is
  # off by less than one, which keeps every partial remainder representable.
  remainderByLongDivision: |
    %dst = G_FREM %x, %y
    =>
    if hasFlag("afn"):
      return G_FMA(G_FNEG(G_INTRINSIC_TRUNC(G_FDIV(%x, %y))), %y, %x)
    let count = withElement(0, s32)
    let step = fractionBits(0) - 3
    %absX = strict G_FABS %x
    %absY = strict G_FABS %y
    %rest, %xExponent:count = strict G_FFREXP %absX
    %divisor, %yExponent:count = strict G_FFREXP %absY
    %inverse = strict G_FDIV 1.0, %divisor
    %gap = G_SUB %xExponent, %yExponent
    for closed in range(0, 2 * exponentBias(0) + fractionBits(0), step):
      %shift = G_SMIN %gap, step
      %gap = G_SUB %gap, %shift
      %rest = strict G_FLDEXP %rest, %shift
      %quotient = strict G_INTRINSIC_ROUNDEVEN G_FMUL(%rest, %inverse)
      %rest = strict G_FMA G_FNEG(%quotient), %divisor, %rest
    %rest = strict G_SELECT G_FCMP(floatpred(olt), %rest, 0.0), G_FADD(%rest, %divisor), %rest
    %rest = strict G_FCOPYSIGN G_FLDEXP(%rest, %yExponent), %x
    %rest = strict G_SELECT G_FCMP(floatpred(olt), %absX, %absY), %x, %rest
    %valid = strict G_AND G_FCMP(floatpred(olt), %absX, infinity), G_FCMP(floatpred(one), %y, 0.0)
    %dst = strict G_SELECT %valid, %rest, nan

  powerOfConvertedExponent: |
    %dst = G_FPOWI %x, %n
    =>
    if lanes(%n) != lanes(0):
      %n = splat(withElement(0, type(%n)), %n)
    %y:type(0) = G_SITOFP %n
    if hasFlag("afn") or bits(element(%n)) <= fractionBits(0):
      return G_FPOW(%x, %y)
    ; The conversion may round an odd exponent to an even one.
    %sign = G_SHL anyext(%n, type(0)), elementBits(0) - 1
    %dst = G_FCOPYSIGN G_FPOW(G_FABS(%x), %y), G_AND(%x, %sign)

  sineAndCosine: |
    %sine, %cosine = G_FSINCOS %x
    =>
    %sine = G_FSIN %x
    %cosine = G_FCOS %x

  splitOffFraction: |
    %fraction, %whole = G_FMODF %x
    =>
    %whole = G_INTRINSIC_TRUNC %x
    %difference = G_FSUB %x, %whole
    if not hasFlag("ninf"):
      %difference = G_SELECT G_FCMP(floatpred(oeq), G_FABS(%x), infinity), 0.0, %difference
    %fraction = G_FCOPYSIGN %difference, %x

  # The IEEE forms answer a signalling NaN with a NaN, where these must give the other operand.
  minMaxOfQuietOperands(ieeeForm): |
    %dst = * %x, %y
    =>
    %dst = (ieeeForm) quieted(%x), quieted(%y)

  quieted(%x): |
    return %x if hasFlag("nnan") or isWrittenQuiet(%x) else G_FCANONICALIZE(%x)

  # `numberForm` must order -0.0 below +0.0.
  minMaxPassingNan(numberForm): |
    %dst = * %x, %y
    =>
    %number = (numberForm) %x, %y
    %dst = %number if hasFlag("nnan") else G_SELECT(G_FCMP(floatpred(ord), %x, %y), %number, nan)

  # Operands that compare equal differ at most in the sign of a zero, which their bits settle.
  minMaxByComparing: |
    %dst = G_FMINIMUM|G_FMAXIMUM %x, %y
    =>
    let isMinimum = opcode == G_FMINIMUM
    %dst = G_SELECT G_FCMP(floatpred(olt) if isMinimum else floatpred(ogt), %x, %y), %x, %y
    if not hasFlag("nsz"):
      %dst = G_SELECT G_FCMP(floatpred(oeq), %x, %y), G_OR(%x, %y) if isMinimum else G_AND(%x, %y), %dst
    if not hasFlag("nnan"):
      %dst = G_SELECT G_FCMP(floatpred(uno), %x, %y), nan, %dst
