# The exponentials of an f64, which the libraries of LLVM 23 leave to the legalizer.
define:
  forBase(ofTwo, ofE, ofTen): ofTwo if opcode == G_FEXP2 else ofE if opcode == G_FEXP else ofTen
  # 1/12! to 1/0!. With 1/13! before them, the series is off by less than 2^-57 within ln(2)/2 of zero.
  inverseFactorials: >-
    [0x1.1eed8eff8d898p-29, 0x1.ae64567f544e4p-26, 0x1.27e4fb7789f5cp-22, 0x1.71de3a556c734p-19, 0x1.a01a01a01a01ap-16,
     0x1.a01a01a01a01ap-13, 0x1.6c16c16c16c17p-10, 0x1.1111111111111p-7, 0x1.5555555555555p-5, 0x1.5555555555555p-3,
     0.5, 1.0, 1.0]

expansions:
  # 2^whole * e^rest. Each logarithm is the sum of two constants, so that the rest keeps all its digits.
  exponentialF64: |
    %dst = * %x
    =>
    %binary = strict G_FMUL %x, forBase(1.0, 0x1.71547652b82fep0, 0x1.a934f0979a371p1)
    %whole = strict G_FRINT %binary
    %rest = strict G_FMA %whole, forBase(-1.0, -0x1.62e42fefa39efp-1, -0x1.34413509f79ffp-2), %x
    if opcode != G_FEXP2:
      %rest = strict G_FMA %whole, (-0x1.abc9e3b39803fp-56 if opcode == G_FEXP else 0x1.9dc1da994fd21p-59), %rest
    if opcode != G_FEXP:
      %small = strict G_FMUL %rest, (0x1.abc9e3b39803fp-56 if opcode == G_FEXP2 else -0x1.f48ad494ea3e9p-53)
      %rest = strict G_FMA %rest, (0x1.62e42fefa39efp-1 if opcode == G_FEXP2 else 0x1.26bb1bbb55516p1), %small
    %series = const(s64, 0x1.6124613a86d09p-33)
    for coefficient in inverseFactorials:
      %series = strict G_FMA %series, %rest, coefficient
    %power = strict G_FLDEXP %series, G_FPTOSI:s32(%whole)
    ; Far from zero the result is zero or infinite, and a NaN stays one.
    %magnitude = strict G_FABS %binary
    %isNear = strict G_FCMP floatpred(olt), %magnitude, 1100.0
    %isNegative = strict G_FCMP floatpred(olt), %x, 0.0
    %overflowed = strict G_FADD %x, infinity
    %far = strict G_SELECT %isNegative, 0.0, %overflowed
    %dst = strict G_SELECT %isNear, %power, %far
