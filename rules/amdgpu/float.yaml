# Which floating-point operations the hardware has. The files named float-* hold the expansions.
define:
  hasF64Rounding: not isSouthernIslands
  hasMadF16: 16-bit-insts and not gfx10-insts
  isNativeFloat(i): type(i) in [s32, s64] or (type(i) == s16 and 16-bit-insts)
  isPackedF16(i): type(i) == <2 x s16> and vop3p
  # Vectors go to pairs where there are packed instructions, and else to single lanes. Without 16-bit instructions,
  # f16 is computed in f32, which has enough digits for the second rounding to be harmless.
  toNativeFloat: scalarize(0) or (not 16-bit-insts and halfInF32(0))
  toPackedF16: vop3p and clampMaxNumElementsStrict(0, s16, 2)

opcodes:
  G_FCONSTANT:
    - legalFor(s16, s32, s64)
    - lower()

  G_FNEG, G_FABS:
    - legalFor(s16, s32, s64, <2 x s16>)
    - clampMaxNumElementsStrict(0, s16, 2)
    - scalarize(0)
    - lower()

  # A half cannot hold the exponent.
  G_FPOWI:
    - scalarize(0)
    - halfInF32(0)

  G_FCOPYSIGN, G_FPOWI, G_FMODF, G_FSINCOS, G_FRINT, G_FNEARBYINT:
    - lower()

  G_FADD, G_FMUL, G_FMA, G_FCANONICALIZE, G_STRICT_FADD, G_STRICT_FMUL, G_STRICT_FMA:
    - legalIf(isNativeFloat(0) or isPackedF16(0))
    - legalFor(<2 x s32>) when packed-fp32-ops
    - clampMaxNumElements(0, s32, 2) when packed-fp32-ops
    - toPackedF16
    - toNativeFloat

  G_FSUB, G_STRICT_FSUB:
    - legalIf(isNativeFloat(0) and type(0) != s64)
    - scalarizeIf(type(0) != <2 x s16>, 0)
    - lower()

  G_FMAD:
    - scalarize(0)
    - expand(keepMadIfFlushing)
    - lower()

  G_FDIV:
    - expandFor(divideF16, s16) when 16-bit-insts
    - expandFor(divideF32, s32)
    - expandFor(divideF64, s64)
    - toNativeFloat

  G_FREM:
    - scalarize(0)
    - widenScalarFor(changeTo(0, s32), s16)
    - lowerFor(s32, s64)

  G_FSQRT:
    - legalFor(s16) when 16-bit-insts
    - expandFor(applyInF32(@llvm.amdgcn.sqrt), s16)
    - expandFor(squareRootF32, s32)
    - expandFor(squareRootF64, s64)
    - scalarize(0)

  G_FMINNUM_IEEE, G_FMAXNUM_IEEE:
    - legalIf(isNativeFloat(0) or isPackedF16(0))
    - toPackedF16
    - toNativeFloat

  G_FMINNUM, G_FMAXNUM, G_FMINIMUMNUM, G_FMAXIMUMNUM:
    - expandIf(isNativeFloat(0) or isPackedF16(0), keepUnlessIeeeMode)
    - lowerIf(isNativeFloat(0) or isPackedF16(0))
    - toPackedF16
    - toNativeFloat

  G_FMINIMUM, G_FMAXIMUM:
    - legalIf(isNativeFloat(0) or isPackedF16(0)) when ieee-minimum-maximum-insts
    - toPackedF16 when ieee-minimum-maximum-insts
    - scalarize(0)
    - widenScalarFor(changeTo(0, s32), s16) when not vop3p
    - lowerFor(s16, s32, s64)

  G_INTRINSIC_TRUNC:
    - expandFor(truncateF64, s64) when not hasF64Rounding

  G_INTRINSIC_TRUNC, G_FCEIL, G_FFLOOR, G_INTRINSIC_ROUNDEVEN:
    - lowerFor(s64) when not hasF64Rounding
    - legalIf(isNativeFloat(0))
    - toNativeFloat

  G_INTRINSIC_ROUND, G_LROUND, G_LLROUND, G_INTRINSIC_LRINT, G_INTRINSIC_LLRINT:
    - scalarize(0)
    - lower()

  G_FSIN:
    - expandIf(isNativeFloat(0), sineOrCosine(@llvm.amdgcn.sin))
    - toNativeFloat

  G_FCOS:
    - expandIf(isNativeFloat(0), sineOrCosine(@llvm.amdgcn.cos))
    - toNativeFloat

  G_FLOG2, G_FEXP2:
    - legalFor(s16) when 16-bit-insts

  G_FLOG2:
    - expandFor(applyInF32(@llvm.amdgcn.log), s16)
    - expandFor(log2F32, s32)

  G_FEXP2:
    - expandFor(applyInF32(@llvm.amdgcn.exp2), s16)
    - expandFor(exp2F32, s32)

  G_FLOG, G_FLOG10:
    - expandFor(logarithmF16, s16)
    - expandFor(logarithmF32, s32)

  G_FEXP, G_FEXP10:
    - expandFor(exponentialF16, s16)
    - expandFor(exponentialF32, s32)

  G_FPOW:
    - toNativeFloat
    - expandFor(powerByLogarithm, s16, s32)

  G_FEXP, G_FEXP2, G_FEXP10:
    - expandFor(exponentialF64, s64) when llvmRelease >= 23

  G_FLOG2, G_FEXP2, G_FLOG, G_FLOG10, G_FEXP, G_FEXP10, G_FPOW:
    - scalarize(0)
    - unsupported("the hardware has logarithms and exponentials for f16 and f32 only")

  G_FLDEXP, G_STRICT_FLDEXP:
    - toNativeFloat
    - legalFor([s16, s16], [s32, s32], [s64, s32])
    - expandIf(isNativeFloat(0), resizeExponent(s16 if type(0) == s16 else s32))

  G_FFREXP:
    - toNativeFloat
    - expandIf(isNativeFloat(0), splitOffExponent)

  G_FCMP:
    - legalIf(type(0) == s1 and isNativeFloat(1))
    - legalFor([s32, s16], [s32, s32]) when salu-float
    - scalarize(0)
    - widenScalarIf(type(1) == s16 and not 16-bit-insts, changeTo(1, s32))
    - expandIf(isNativeFloat(1), compareThenExtend)

  G_IS_FPCLASS:
    - legalIf(type(0) == s1 and isNativeFloat(1))
    - scalarize(0)
    - lower()

  G_FPEXT:
    - legalFor([s32, s16], [s64, s32])
    - scalarize(0)
    - lower()

  G_FPTRUNC:
    - legalFor([s16, s32], [s32, s64])
    - legalFor([<2 x s16>, <2 x s32>]) when cvt-pk-f16-f32-inst
    - clampMaxNumElements(1, s32, 2) when cvt-pk-f16-f32-inst
    - scalarize(0)
    - lower()

  G_INTRINSIC_FPTRUNC_ROUND:
    - legalForCartesianProduct([s16, s32], [s32, s64])
    - scalarize(0)

  G_SITOFP, G_UITOFP:
    - legalForCartesianProduct([s32, s64], [s32])
    - legalFor([s16, s32]) when llvmRelease < 23
    - legalFor([s16, s16]) when 16-bit-insts
    - scalarize(0)
    - lowerIf(bits(1) == 1 or bits(1) > 64)
    - minScalar(1, s32)
    - widenScalarToNextPow2(1)
    - widenScalarFor(changeTo(0, s32), s16)
    - expandFor(i64ToF32, s32)
    - expandFor(i64ToF64, s64)

  G_FPTOSI, G_FPTOUI:
    - legalForCartesianProduct([s32], [s16, s32, s64])
    - legalFor([s16, s16]) when 16-bit-insts
    - scalarize(0)
    - widenScalarIf(type(1) == s16 and bits(0) < 32 and not 16-bit-insts, changeTo(1, s32))
    - minScalar(0, s32)
    - expandIf(type(1) == s16, f16ToWideInteger)
    - lowerIf(bits(0) > 64 or bits(1) > 64)
    - widenScalarToNextPow2(0)
    - expandFor(floatToI64, [s64, s32], [s64, s64])

  G_FPTOSI_SAT, G_FPTOUI_SAT:
    - scalarize(0)
    - lower()

  G_FTAN, G_FASIN, G_FACOS, G_FATAN, G_FATAN2, G_FSINH, G_FCOSH, G_FTANH:
    - unsupported("AMDGPU has neither an instruction nor a runtime library for this function")

  G_STRICT_FDIV, G_STRICT_FREM, G_STRICT_FSQRT:
    - unsupported("the expansion of this operation does not keep to the rounding mode and the exception flags")

intrinsics:
  llvm.amdgcn.fdiv.fast:
    - expandFor(divideFast, s32)
  llvm.amdgcn.rsq.clamp:
    - legal() when not gfx8-insts
    - expandFor(clampedInverseRoot(0x1.fffffep127), s32)
    - expandFor(clampedInverseRoot(0x1.fffffffffffffp1023), s64)
  llvm.amdgcn.fmed3:
    - expand(becomes("G_AMDGPU_FMED3"))

expansions:
  becomes(name): |
    %dst = * operands...
    =>
    %dst = (name) operands

  # The multiply-add instructions flush denormals whatever the mode.
  keepMadIfFlushing: |
    %dst = G_FMAD _, _, _
    =>
    if type(0) == s32 and mad-mac-f32-insts and flushesF32Denormals:
      keep
    if type(0) == s16 and hasMadF16 and flushesF64F16Denormals:
      keep
    decline

  # Outside IEEE mode the hardware treats a signalling NaN as a quiet one.
  keepUnlessIeeeMode: |
    %dst = * _, _
    =>
    if isIeeeMode:
      decline
    keep

  compareThenExtend: |
    %dst = G_FCMP condition, %x, %y
    =>
    %dst = zext(G_FCMP(condition, %x, %y), type(0))

  # An exponent that is clamped to the narrower type still overflows or underflows.
  resizeExponent(exponentType): |
    %dst = * %x, %n
    =>
    if bits(%n) > bits(exponentType):
      let most = ones(bits(exponentType) - 1)
      %n = G_SMIN G_SMAX(%n, -most - 1), most
    %dst = opcode %x, sext(%n, exponentType)

  splitOffExponent: |
    %fraction, %exponent = G_FFREXP %x
    =>
    %fraction = G_INTRINSIC @llvm.amdgcn.frexp.mant, %x
    %n:(s16 if type(0) == s16 else s32) = G_INTRINSIC @llvm.amdgcn.frexp.exp, %x
    if isSouthernIslands:
      ; These chips mishandle infinities and NaNs.
      %isFinite = G_FCMP floatpred(olt), G_FABS(%x), infinity
      %fraction = G_SELECT %isFinite, %fraction, %x
      %n = G_SELECT %isFinite, %n, 0
    %exponent = sext(%n, type(1))

  truncateF64: |
    %dst = G_INTRINSIC_TRUNC %x
    =>
    %biased = G_INTRINSIC @llvm.amdgcn.ubfe, slice(%x, 32, s32), const(s32, 20), const(s32, 11)
    %exponent = G_SUB %biased, 1023
    %whole = G_AND %x, G_ASHR(const(s64, ~ones(52)), %exponent)
    %whole = G_SELECT G_ICMP(intpred(slt), %exponent, 0), G_AND(%x, floatSignMask(0)), %whole
    %dst = G_SELECT G_ICMP(intpred(sgt), %exponent, 51), %x, %whole
