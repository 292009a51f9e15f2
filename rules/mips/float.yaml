# Floating point. What the chip lacks goes to the runtime library.
define:
  hasSingles: not soft-float
  hasDoubles: hasSingles and not single-float
  isNativeFloat(i): type(i) == s32 and hasSingles or type(i) == s64 and hasDoubles

opcodes:
  G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FABS, G_FSQRT, G_FCONSTANT:
    - legalIf(isNativeFloat(0))

  G_FCMP:
    - legalIf(type(0) == s32 and isNativeFloat(1))
    - clampScalar(0, s32, s32) when isNativeFloat(1)

  G_FPEXT, G_FPTRUNC:
    - legalIf(isNativeFloat(0) and isNativeFloat(1))

  G_FPTOSI:
    - legalIf(type(0) == s32 and isNativeFloat(1))
  G_FPTOUI:
    - expandIf(type(0) == s32 and isNativeFloat(1), unsignedWordOfFloat)
  G_SITOFP:
    - legalIf(isNativeFloat(0) and type(1) == s32)
  G_UITOFP:
    - expandIf(isNativeFloat(0) and type(1) == s32, floatOfUnsignedWord) when hasDoubles

  G_RESET_FPENV, G_RESET_FPMODE:
    - libcall()

expansions:
  unsignedWordOfFloat: |
    %dst = G_FPTOUI %x
    =>
    %small:s32 = G_FPTOSI %x
    %large:s32 = G_FPTOSI G_FSUB(%x, 0x1p31)
    %dst = G_SELECT G_FCMP(floatpred(ult), %x, 0x1p31), %small, G_XOR(%large, 1 << 31)

  # The word becomes the low half of the significand of 2^52.
  floatOfUnsignedWord: |
    %dst = G_UITOFP %x
    =>
    %exact = strict G_FSUB pack(s64, %x, const(s32, 0x433 << 20)), 0x1p52
    %dst = %exact if bits(0) == 64 else G_FPTRUNC:s32(%exact)
