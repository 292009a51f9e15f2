# Division and square root: the hardware's estimates, refined by Newton's method until they are correctly rounded.
# The steps of a division are `strict`: they meet NaNs where the quotient is zero or infinite, whatever `nnan` says.
define:
  # The mode register's field for f32 denormals: two bits from bit 4 of hardware register 1.
  f32DenormalField: hardwareField(1, 4, 2)
  denormalMode(flushesInputs, flushesOutputs): (0 if flushesInputs else 1) | (0 if flushesOutputs else 2)
  keepAllDenormals: 3
  isWrittenFloat(x, value): writtenAs(x) == G_FCONSTANT and isFloat(x, value)

expansions:
  reciprocal(%x): |
    return G_INTRINSIC(@llvm.amdgcn.rcp, %x)

  divideByReciprocal(%x, %y): |
    if isWrittenFloat(%x, 1.0):
      return reciprocal(%y)
    elif isWrittenFloat(%x, -1.0):
      return reciprocal(G_FNEG(%y))
    return G_FMUL(%x, reciprocal(%y))

  multiplyAdd(%x, %y, %z): |
    %sum = strict (G_FMAD if mad-mac-f32-insts else G_FMA) %x, %y, %z
    return %sum

  # The f16 reciprocal is accurate enough as it is.
  divideF16: |
    %dst = G_FDIV %x, %y
    =>
    if hasFlag("afn") or hasFlag("arcp") or isWrittenFloat(%x, 1.0) or isWrittenFloat(%x, -1.0):
      return divideByReciprocal(%x, %y)
    %n:s32 = G_FPEXT %x
    %d:s32 = G_FPEXT %y
    %minusD = strict G_FNEG %d
    %inverse = strict G_INTRINSIC @llvm.amdgcn.rcp, %d
    %q = strict G_FMUL %n, %inverse
    %q = multiplyAdd(multiplyAdd(%minusD, %q, %n), %inverse, %q)
    ; Only the sign and exponent of the last correction count: they move q off a tie.
    %nudge = strict G_AND G_FMUL(multiplyAdd(%minusD, %q, %n), %inverse), 0xFF800000
    %dst = strict G_INTRINSIC @llvm.amdgcn.div.fixup, G_FPTRUNC:s16(G_FADD(%nudge, %q)), %y, %x

  divideF32: |
    %dst = G_FDIV %x, %y
    =>
    if hasFlag("afn"):
      return divideByReciprocal(%x, %y)
    %d:s32, %unused:s1 = strict G_INTRINSIC @llvm.amdgcn.div.scale, %x, %y, 0
    %n:s32, %wasScaled:s1 = strict G_INTRINSIC @llvm.amdgcn.div.scale, %x, %y, 1
    %inverse = strict G_INTRINSIC @llvm.amdgcn.rcp, %d
    %minusD = strict G_FNEG %d
    ; The error terms can be denormal.
    let mode = denormalMode(flushesF32Inputs, flushesF32Outputs)
    if mode != keepAllDenormals:
      setF32DenormalMode(keepAllDenormals)
    %inverse = strict G_FMA G_FMA(%minusD, %inverse, 1.0), %inverse, %inverse
    %q = strict G_FMUL %n, %inverse
    %q = strict G_FMA G_FMA(%minusD, %q, %n), %inverse, %q
    %error = strict G_FMA %minusD, %q, %n
    if mode != keepAllDenormals:
      setF32DenormalMode(mode)
    %q = strict G_INTRINSIC @llvm.amdgcn.div.fmas, %error, %inverse, %q, %wasScaled
    %dst = strict G_INTRINSIC @llvm.amdgcn.div.fixup, %q, %y, %x

  setF32DenormalMode(mode): |
    if gfx10-insts:
      let others = denormalMode(flushesF64F16Inputs, flushesF64F16Outputs)
      S_DENORM_MODE mode | (others << 2), implicit-def $mode, implicit $mode
    else:
      S_SETREG_IMM32_B32 mode, f32DenormalField, implicit-def $mode, implicit $mode

  divideF64: |
    %dst = G_FDIV %x, %y
    =>
    if hasFlag("afn"):
      %minusY = G_FNEG %y
      %inverse = reciprocal(%y)
      for step in range(0, 2):
        %inverse = strict G_FMA G_FMA(%minusY, %inverse, 1.0), %inverse, %inverse
      %q = strict G_FMUL %x, %inverse
      return G_FMA(G_FMA(%minusY, %q, %x), %inverse, %q)
    %d:s64, %unused:s1 = strict G_INTRINSIC @llvm.amdgcn.div.scale, %x, %y, 0
    %n:s64, %wasScaled:s1 = strict G_INTRINSIC @llvm.amdgcn.div.scale, %x, %y, 1
    %minusD = strict G_FNEG %d
    %inverse = strict G_INTRINSIC @llvm.amdgcn.rcp, %d
    for step in range(0, 2):
      %inverse = strict G_FMA %inverse, G_FMA(%minusD, %inverse, 1.0), %inverse
    %q = strict G_FMUL %n, %inverse
    if isSouthernIslands:
      ; These chips report the scaling wrongly, so look at which exponent changed.
      %wasScaled = G_XOR haveSameHighWord(%x, %n), haveSameHighWord(%y, %d)
    %q = strict G_INTRINSIC @llvm.amdgcn.div.fmas, G_FMA(%minusD, %q, %n), %inverse, %q, %wasScaled
    %dst = strict G_INTRINSIC @llvm.amdgcn.div.fixup, %q, %y, %x

  haveSameHighWord(%x, %y): |
    return G_ICMP(intpred(eq), slice(%x, 32, s32), slice(%y, 32, s32))

  # A huge divisor is scaled down, or its reciprocal would be flushed to zero.
  divideFast: |
    %dst = * %x, %y
    =>
    %scale:s32 = G_SELECT G_FCMP(floatpred(ogt), G_FABS(%y), 0x1p96), 0x1p-32, 1.0
    %dst = G_FMUL %scale, G_FMUL(%x, reciprocal(G_FMUL(%y, %scale)))

  clampedInverseRoot(largest): |
    %dst = * %x
    =>
    %root = G_INTRINSIC @llvm.amdgcn.rsq, %x
    %root = (G_FMINNUM_IEEE if isIeeeMode else G_FMINNUM) %root, largest
    %dst = (G_FMAXNUM_IEEE if isIeeeMode else G_FMAXNUM) %root, -largest

  squareRootF32: |
    %dst = G_FSQRT %x
    =>
    if hasFlag("afn"):
      return G_INTRINSIC(@llvm.amdgcn.sqrt, %x)
    %isTiny = G_FCMP floatpred(ogt), 0x1p-96, %x
    %scaled = G_SELECT %isTiny, G_FMUL(%x, 0x1p32), %x
    if mayBeDenormal(%x):
      ; The estimate is off by at most one step. The signs of the residues tell which neighbour is better.
      %estimate = G_INTRINSIC @llvm.amdgcn.sqrt, %scaled
      %below = G_ADD %estimate, -1
      %above = G_ADD %estimate, 1
      %tooHigh = G_FCMP floatpred(ole), G_FMA(G_FNEG(%below), %estimate, %scaled), 0.0
      %tooLow = G_FCMP floatpred(ogt), G_FMA(G_FNEG(%above), %estimate, %scaled), 0.0
      %root = G_SELECT %tooLow, %above, G_SELECT(%tooHigh, %below, %estimate)
    else:
      %root = refinedRoot(%scaled, 1)
    %root = G_SELECT %isTiny, G_FMUL(%root, 0x1p-16), %root
    %dst = G_SELECT isItsOwnRoot(%scaled), %scaled, %root

  squareRootF64: |
    %dst = G_FSQRT %x
    =>
    %isTiny = G_FCMP floatpred(olt), %x, 0x1p-767
    %scaled = G_FLDEXP %x, G_SELECT:s32(%isTiny, 256, 0)
    %root = G_FLDEXP refinedRoot(%scaled, 2), G_SELECT:s32(%isTiny, -128, 0)
    %dst = G_SELECT isItsOwnRoot(%scaled), %scaled, %root

  # One step of Goldschmidt's method on sqrt(x) and 1 / (2 sqrt(x)), then Newton's on the root alone.
  refinedRoot(%x, steps): |
    %inverse = G_INTRINSIC @llvm.amdgcn.rsq, %x
    %root = G_FMUL %x, %inverse
    %half = G_FMUL %inverse, 0.5
    %error = G_FMA G_FNEG(%half), %root, 0.5
    %root = G_FMA %root, %error, %root
    %half = G_FMA %half, %error, %half
    for step in range(0, steps):
      %root = G_FMA G_FMA(G_FNEG(%root), %root, %x), %half, %root
    return %root

  isItsOwnRoot(%x): |
    return G_IS_FPCLASS:s1(%x, zeroClasses | plusInfinityClass)
