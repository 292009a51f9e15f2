# Floating point. What the chip lacks goes to the runtime library, by the generic rules.
define:
  isNativeLane(t): elementBits(t) in [32, 64] and fp-armv8 or elementBits(t) == 16 and fullfp16
  isNativeFloat(t): isNativeLane(t) and (isScalar(t) or isNeon(t))
  # Vectors of floats that have an instruction, once their halves are widened and their lanes fit a register.
  floatLanes(i): hasNeon and isFixedVector(i) and (
    widenScalarIf(elementBits(i) == 16 and not fullfp16, changeTo(i, s32)) or isNativeLane(i) and neonLanes(i))
  # A conversion of vectors between a float and an integer keeps the width of the lanes.
  convertsNatively(integer, float): isNativeFloat(float)
    and (type(integer) == type(float) if isVector(float) else type(integer) in [s32, s64])

opcodes:
  G_FCONSTANT:
    - legalFor(s16, s32, s64, s128) when fp-armv8

  ? G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS, G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM, G_FCEIL,
    G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN
  : - legalIf(isNativeFloat(0))
  G_FCOPYSIGN:
    - expandIf(hasNeon and type(0) in [s16, s32, s64] and type(1) == type(0), copySignInLane)
  G_IS_FPCLASS:
    - neonLanes(1) when bits(1) > 128
  G_FNEG, G_FABS, G_FCOPYSIGN, G_FMAD, G_IS_FPCLASS:
    - lowerIf(not isNativeLane(0) or not opcode in [G_FNEG, G_FABS])
  ? G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FSQRT, G_FNEG, G_FABS, G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM, G_FCEIL,
    G_FFLOOR, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND, G_INTRINSIC_ROUNDEVEN
  : - floatLanes(0)
  G_FMINIMUM, G_FMAXIMUM:
    - halfInF32(0)

  G_STRICT_FADD, G_STRICT_FSUB, G_STRICT_FMUL, G_STRICT_FDIV:
    - expandIf(isScalar(0) and isNativeFloat(0), strictInstruction)

  G_FCMP:
    - legalIf(isNativeFloat(1) and type(0) == (type(1) if isVector(1) else s32))
    - floatLanes(1)
    - clampScalarOrElt(0, element(1), element(1)) when isNeon(1) and isNativeLane(1)
    - clampScalar(0, s32, s32) when isNativeFloat(1)

  G_FPEXT, G_FPTRUNC, G_FPTOSI, G_FPTOUI, G_FPTOSI_SAT, G_FPTOUI_SAT, G_SITOFP, G_UITOFP:
    - scalarize(0) when not hasNeon
  G_FPEXT:
    - legalFor([s32, s16], [s64, s16], [s64, s32], [<4 x s32>, <4 x s16>], [<2 x s64>, <2 x s32>]) when fp-armv8
    - lowerIf(isVector(0) and elementBits(0) == 64 and elementBits(1) == 16)
    - isFixedVector(0) and elementBits(0) <= 64 and (clampMaxNumElements(0, element(0), 128 / elementBits(0))
      or clampMinNumElements(0, element(0), 128 / elementBits(0)))
    - libcallFor([s128, s16])
  G_FPTRUNC:
    - legalFor([s16, s32], [s16, s64], [s32, s64], [<4 x s16>, <4 x s32>], [<2 x s32>, <2 x s64>]) when fp-armv8
    - expandIf(isVector(0) and elementBits(0) == 16 and elementBits(1) == 64 and lanes(0) % 2 == 0, narrowThroughOdd)
    - isFixedVector(1) and elementBits(1) == 2 * elementBits(0) and elementBits(1) <= 64 and (
      clampMaxNumElements(1, element(1), 128 / elementBits(1)) or clampMinNumElements(1, element(1), 128 / elementBits(1)))

  # The instructions saturate, and give 0 for a NaN.
  G_FPTOSI, G_FPTOUI, G_FPTOSI_SAT, G_FPTOUI_SAT:
    - legalIf(convertsNatively(0, 1))
    - expandIf(type(1) == s16 and bits(0) > 64 and opcode in [G_FPTOSI, G_FPTOUI], halfToWideInteger)
    - halfInF32(1) when not fullfp16
    # The result is narrowed after its parts are joined.
    - minScalarOrEltSameAs(0, 1) when isFixedVector(1) and bits(1) > 128 and isNativeLane(1) and opcode in [G_FPTOSI, G_FPTOUI]
    - expandIf(isFixedVector(1) and bits(1) > 128 and isNativeLane(1) and elementBits(0) < elementBits(1), saturateWider)
    - isFixedVector(1) and elementBits(1) <= 64 and elementBits(0) <= 64 and (
      minScalarOrElt(1, scalar(max(nextPow2(elementBits(0)), 16 if fullfp16 else 32))) or neonLanes(1))
  G_FPTOSI, G_FPTOUI:
    - minScalarOrEltSameAs(0, 1) when isVector(1) and isNativeFloat(1)
    - inGpr(0) when isNativeFloat(1)
  G_FPTOSI_SAT, G_FPTOUI_SAT:
    - expandIf(isNativeFloat(1) and elementBits(0) < (elementBits(1) if isVector(1) else 64), saturateWider)
    - expandIf(isScalar(0) and bits(0) > 64 and bits(0) <= 128 and fp-armv8 and bits(1) <= 64, saturateByComparing)

  G_SITOFP, G_UITOFP:
    - legalIf(convertsNatively(1, 0))
    - isFixedVector(0) and elementBits(0) <= 64 and elementBits(1) <= max(32, elementBits(0)) and (
      isNativeLane(0) and minScalarOrEltSameAs(1, 0) or floatLanes(0) or minScalarOrElt(0, s32))
    - expandIf(hasNeon and lanes(0) % 2 == 0 and element(0) == s16 and element(1) == s64, integersToHalves)
    - libcallFor([s16, s128]) when fullfp16

  G_LROUND, G_INTRINSIC_LRINT, G_LLROUND, G_INTRINSIC_LLRINT:
    - legalIf(isScalar(1) and isNativeFloat(1) and (type(0) == s64 or type(0) == s32 and opcode in [G_LROUND, G_INTRINSIC_LRINT]))
    - lowerIf(isFixedVector(1) and elementBits(1) <= 64)
    - halfInF32(1) when not fullfp16
    - libcallFor([s64, s128])

  G_VECREDUCE_FADD, G_VECREDUCE_FMAX, G_VECREDUCE_FMIN, G_VECREDUCE_FMAXIMUM, G_VECREDUCE_FMINIMUM:
    - legalIf(isNeon(1) and isNativeLane(1))
    - widenScalarIf(type(0) == s16 and not fullfp16, changeTo(0, s32))
    - isFixedVector(1) and isNativeLane(1) and clampMaxNumElements(1, element(1), 128 / elementBits(1))
  G_VECREDUCE_FMUL:
    - widenScalarIf(type(0) == s16 and hasNeon and not fullfp16, changeTo(0, s32))
    - fewerElementsIf(isFixedVector(1) and bits(1) > 64 and isNativeLane(1), changeTo(1, withLanes(1, min(lanes(1) / 2, 128 / elementBits(1)))))

  G_GET_FPENV, G_SET_FPENV, G_RESET_FPENV, G_GET_FPMODE, G_SET_FPMODE, G_RESET_FPMODE:
    - libcall()
  G_GET_ROUNDING, G_SET_ROUNDING:
    - unsupported("without `fp-armv8` there is no register for the rounding mode") when not fp-armv8
  G_GET_ROUNDING:
    - expand(readRoundingMode)
  G_SET_ROUNDING:
    - expand(writeRoundingMode)

expansions:
  strictInstruction: |
    %dst = * %x, %y
    =>
    let name = "F" + routineIn(strictMnemonics) + ["H", "S", "D"][log2(bits(0) / 16)] + "rr"
    let class = "fpr" + bits(0)
    %dst = name inClass(%x, class), inClass(%y, class), implicit $fpcr
    %dst = inClass(%dst, class)

  # Bits 22 and 23 of the control register count nearest, up, down, toward zero, which C calls 1, 2, 3 and 0.
  readRoundingMode: |
    %control:s64@gpr64 = MRS_FPCR implicit $fpcr
    return zext(G_AND(G_ADD(G_LSHR(%control, 22), 1), 3), type(0))

  writeRoundingMode: |
    G_SET_ROUNDING %mode
    =>
    %control:s64@gpr64 = MRS_FPCR implicit $fpcr
    %control = G_OR G_AND(%control, ~(3 << 22)), G_SHL(G_AND(G_SUB(zext(%mode, s64), 1), 3), 22)
    MSR_FPCR inClass(%control, "gpr64"), implicit-def $fpcr

  # Rounding to odd first leaves the second rounding all that it needs to know.
  narrowThroughOdd: |
    %dst = G_FPTRUNC %x
    =>
    let pairs = []
    for %pair in split(%x, <2 x s64>):
      let pairs = pairs + [G_FPTRUNC_ODD:<2 x s32>(%pair)]
    %dst = G_FPTRUNC pack(withElement(0, s32), pairs)

  # The bits are chosen where they are, in the low lane of a vector register.
  copySignInLane: |
    %dst = G_FCOPYSIGN %x, %y
    =>
    if hasAttribute("noimplicitfloat") or anyOf([%x, %y], definedBy(it) == G_FCONSTANT):
      decline
    let register = vector(max(2, 64 / bits(0)), type(0))
    %x, %y = G_INSERT_VECTOR_ELT(undef(register), %x, const(s64, 0)), G_INSERT_VECTOR_ELT(undef(register), %y, const(s64, 0))
    let sign = 1 << (bits(0) - 1)
    %dst = slice(G_OR(G_AND(%x, sign - 1), G_AND(%y, sign)), 0, type(0))

  # Only an integer that overflows a half is rounded on the way.
  integersToHalves: |
    %dst = G_SITOFP|G_UITOFP %x
    =>
    %double:type(1) = opcode %x
    %dst = G_FPTRUNC G_FPTRUNC:withElement(0, s32)(%double)

  saturateWider: |
    %dst = G_FPTOSI_SAT|G_FPTOUI_SAT %x
    =>
    %wide:(type(1) if isVector(1) else s32 if bits(0) < 32 else s64) = opcode %x
    %dst = clampedTo(type(0), %wide, opcode == G_FPTOSI_SAT, opcode == G_FPTOSI_SAT)
