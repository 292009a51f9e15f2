# The NEON intrinsics that stand for an opcode. Selection takes the others as they are.
intrinsics:
  llvm.aarch64.neon.abs: expand(asOpcode(G_ABS))
  llvm.aarch64.neon.fmax: expand(asOpcode(G_FMAXIMUM))
  llvm.aarch64.neon.fmaxnm: expand(asOpcode(G_FMAXNUM))
  llvm.aarch64.neon.fmin: expand(asOpcode(G_FMINIMUM))
  llvm.aarch64.neon.fminnm: expand(asOpcode(G_FMINNUM))
  llvm.aarch64.neon.fcvtzs: expand(asOpcode(G_FPTOSI_SAT)) if llvmRelease >= 23 else legal()
  llvm.aarch64.neon.fcvtzu: expand(asOpcode(G_FPTOUI_SAT)) if llvmRelease >= 23 else legal()
  llvm.aarch64.neon.pmull: expand(asOpcode(G_PMULL))
  llvm.aarch64.neon.pmull64: expand(asOpcode(G_PMULL))
  llvm.aarch64.neon.sabd: expand(asOpcode(G_ABDS))
  llvm.aarch64.neon.uabd: expand(asOpcode(G_ABDU))
  llvm.aarch64.neon.saddlp: expand(asOpcode(G_SADDLP))
  llvm.aarch64.neon.uaddlp: expand(asOpcode(G_UADDLP))
  llvm.aarch64.neon.sdot: expand(asOpcode(G_SDOT))
  llvm.aarch64.neon.udot: expand(asOpcode(G_UDOT))
  llvm.aarch64.neon.usdot: expand(asOpcode(G_USDOT))
  llvm.aarch64.neon.shadd: expand(asOpcode(G_SAVGFLOOR))
  llvm.aarch64.neon.uhadd: expand(asOpcode(G_UAVGFLOOR))
  llvm.aarch64.neon.srhadd: expand(asOpcode(G_SAVGCEIL))
  llvm.aarch64.neon.urhadd: expand(asOpcode(G_UAVGCEIL))
  llvm.aarch64.neon.smax: expand(asOpcode(G_SMAX))
  llvm.aarch64.neon.smin: expand(asOpcode(G_SMIN))
  llvm.aarch64.neon.umax: expand(asOpcode(G_UMAX))
  llvm.aarch64.neon.umin: expand(asOpcode(G_UMIN))
  llvm.aarch64.neon.smull: expand(asOpcode(G_SMULL))
  llvm.aarch64.neon.umull: expand(asOpcode(G_UMULL))
  llvm.aarch64.neon.sqxtn: expand(asOpcode(G_TRUNC_SSAT_S))
  llvm.aarch64.neon.sqxtun: expand(asOpcode(G_TRUNC_SSAT_U))
  llvm.aarch64.neon.uqxtn: expand(asOpcode(G_TRUNC_USAT_U))

  llvm.aarch64.neon.sqadd: expand(asOpcodeOnVectors(G_SADDSAT))
  llvm.aarch64.neon.sqsub: expand(asOpcodeOnVectors(G_SSUBSAT))
  llvm.aarch64.neon.uqadd: expand(asOpcodeOnVectors(G_UADDSAT))
  llvm.aarch64.neon.uqsub: expand(asOpcodeOnVectors(G_USUBSAT))

  llvm.aarch64.neon.sqshrn: expand(shiftAndNarrow(G_VASHR, G_TRUNC_SSAT_S))
  llvm.aarch64.neon.sqshrun: expand(shiftAndNarrow(G_VASHR, G_TRUNC_SSAT_U))
  llvm.aarch64.neon.sqrshrn: expand(shiftAndNarrow(G_SRSHR_I, G_TRUNC_SSAT_S))
  llvm.aarch64.neon.sqrshrun: expand(shiftAndNarrow(G_SRSHR_I, G_TRUNC_SSAT_U))
  llvm.aarch64.neon.uqshrn: expand(shiftAndNarrow(G_VLSHR, G_TRUNC_USAT_U))
  llvm.aarch64.neon.uqrshrn: expand(shiftAndNarrow(G_URSHR_I, G_TRUNC_USAT_U))
  llvm.aarch64.neon.vsli: expand(shiftAndInsert(G_SLI))
  llvm.aarch64.neon.vsri: expand(shiftAndInsert(G_SRI))
  llvm.aarch64.neon.sqshlu: expand(shiftByImmediate)

  llvm.aarch64.neon.saddlv: expand(longSum(G_SADDLV))
  llvm.aarch64.neon.uaddlv: expand(longSum(G_UADDLV))
  llvm.aarch64.neon.saddv, llvm.aarch64.neon.smaxv, llvm.aarch64.neon.sminv: expand(reduceInLane(true))
  llvm.aarch64.neon.uaddv, llvm.aarch64.neon.umaxv, llvm.aarch64.neon.uminv: expand(reduceInLane(false))

expansions:
  asOpcode(operation): |
    %dst = * operands...
    =>
    %dst = operation operands

  asOpcodeOnVectors(operation): |
    if not isVector(0):
      keep
    return asOpcode(operation)

  # An amount that the intrinsic takes as an immediate or in a register.
  immediateAmount(amount): |
    if isRegister(amount) and not isConstant(amount):
      refuse "the shift amount must be a constant"
    return constant(amount) if isRegister(amount) else amount

  shiftAndNarrow(shift, narrow): |
    %dst = * %x, amount
    =>
    if not isVector(0):
      keep
    %dst = narrow shift(%x, immediateAmount(amount))

  shiftAndInsert(operation): |
    %dst = * %into, %x, amount
    =>
    %dst = operation %into, %x, immediateAmount(amount)

  shiftByImmediate: |
    %dst = * %x, %amount
    =>
    if not isVector(0) or not isConstant(%amount):
      keep
    %dst = G_SQSHLU_I %x, constant(%amount)

  longSum(operation): |
    %dst = * %x
    =>
    %sums:(<2 x s64> if elementBits(%x) == 32 else <4 x s32>) = operation %x
    %dst = zext(G_EXTRACT_VECTOR_ELT(%sums, 0), type(0))

  # The instruction's result is as wide as a lane.
  reduceInLane(isSigned): |
    %dst = * %x
    =>
    if type(0) == element(%x):
      keep
    %dst = extended(G_INTRINSIC:element(%x)(intrinsic, %x), type(0), isSigned)
