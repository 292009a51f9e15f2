# The rules that follow every target's own for floating point: lane by lane, f16 in f32, and then the runtime library.
define:
  export isLibraryFloat(i): type(i) in [s32, s64, s128] or isScalar(i) and bits(i) > 64 and bits(i) == longDoubleBits
  export halfInF32(i): type(i) == s16 and (refuseStrict or widenScalar(changeTo(i, s32)))
  strictOpcodes: >-
    [G_STRICT_FADD, G_STRICT_FSUB, G_STRICT_FMUL, G_STRICT_FDIV, G_STRICT_FREM, G_STRICT_FMA, G_STRICT_FSQRT,
     G_STRICT_FLDEXP]
  refuseStrict: unsupportedIf(opcode in strictOpcodes, "there is no strict conversion to a wider format")
  refuseQuad(i): unsupportedIf(type(i) == s128, "the platform's library has no routines for `fp128`")
  # The library converts integers of one or two words, and of 32 bits at least.
  toLibraryInteger(i): lowerIf(bits(i) > max(64, 2 * registerBits)) or minScalar(i, s32) or widenScalarToNextPow2(i)

opcodes:
  G_FCONSTANT, G_FNEG, G_FABS, G_FCOPYSIGN, G_IS_FPCLASS, G_FMAD, G_FPTOSI_SAT, G_FPTOUI_SAT:
    - scalarize(0)
    - lower()

  ? G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FREM, G_FMA, G_FSQRT, G_FPOW, G_FPOWI, G_FLDEXP, G_FFREXP, G_FMODF, G_FSINCOS,
    G_FEXP, G_FEXP2, G_FEXP10, G_FLOG, G_FLOG2, G_FLOG10, G_FSIN, G_FCOS, G_FTAN, G_FASIN, G_FACOS, G_FATAN, G_FATAN2,
    G_FSINH, G_FCOSH, G_FTANH, G_FMINNUM, G_FMAXNUM, G_FMINIMUMNUM, G_FMAXIMUMNUM, G_FCEIL, G_FFLOOR, G_FRINT,
    G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN, G_STRICT_FADD, G_STRICT_FSUB,
    G_STRICT_FMUL, G_STRICT_FDIV, G_STRICT_FREM, G_STRICT_FMA, G_STRICT_FSQRT, G_STRICT_FLDEXP
  : - scalarize(0)
    - halfInF32(0)
    - libcallIf(isLibraryFloat(0))
    - refuseQuad(0)

  # Few C libraries have these two yet.
  G_FMINIMUM, G_FMAXIMUM:
    - scalarize(0)
    - expand(minMaxByComparing)

  G_FCANONICALIZE:
    - scalarize(0)
    - halfInF32(0)
    - expandIf(isFloatWidth(0), quietByBits)

  G_FCMP:
    - scalarize(0)
    - halfInF32(1)
    - libcallIf(isLibraryFloat(1))
    - refuseQuad(1)

  G_LROUND, G_LLROUND, G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT:
    - scalarize(0)
    - lower()

  G_FPEXT:
    - scalarize(0)
    - lowerIf(type(1) == s16 and type(0) != s32)
    - libcallIf(isLibraryFloat(0))
    - refuseQuad(0)

  G_FPTRUNC:
    - scalarize(0)
    - libcallIf(isLibraryFloat(1))
    - refuseQuad(1)

  G_FPTOSI, G_FPTOUI:
    - scalarize(0)
    - expandIf(type(1) == s16 and bits(0) > 64, halfToWideInteger)
    - halfInF32(1)
    - toLibraryInteger(0)
    - libcallIf(isLibraryFloat(1))
    - refuseQuad(1)

  G_SITOFP, G_UITOFP:
    - scalarize(0)
    - toLibraryInteger(1)
    - halfInF32(0)
    - libcallIf(isLibraryFloat(0))
    - refuseQuad(0)
