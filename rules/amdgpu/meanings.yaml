# What the target's own instructions compute, for `gisel run` and `gisel verify`. The legalizer does not read this.
#
# `afn` marks an approximation: it is tested as if it were exact, and a proof assumes nothing about it.
# The hardware's bounds are 1 ulp for rcp, rsq, sqrt, exp2 and log in single and half precision.
define:
  replace registerLayouts: >-
    [["vgpr#", "vgpr#", 0, 32], ["sgpr#", "sgpr#", 0, 32], ["agpr#", "agpr#", 0, 32], ["ttmp#", "ttmp#", 0, 32],
     ["vgpr#_lo16", "vgpr#", 0, 16], ["vgpr#_hi16", "vgpr#", 16, 16], ["sgpr#_lo16", "sgpr#", 0, 16],
     ["agpr#_lo16", "agpr#", 0, 16], ["vcc_lo", "vcc_lo", 0, 32], ["vcc_hi", "vcc_hi", 0, 32], ["vcc", "vcc_lo", 0, 32],
     ["vcc", "vcc_hi", 0, 32], ["exec_lo", "exec_lo", 0, 32], ["exec_hi", "exec_hi", 0, 32], ["exec", "exec_lo", 0, 32],
     ["exec", "exec_hi", 0, 32], ["flat_scr_lo", "flat_scr_lo", 0, 32], ["flat_scr_hi", "flat_scr_hi", 0, 32],
     ["flat_scr", "flat_scr_lo", 0, 32], ["flat_scr", "flat_scr_hi", 0, 32]]
  # Flat addresses reach global, local and private memory, and buffers lie in global memory.
  replace separateAddressSpaces: >-
    [[0, 2], [1, 2], [1, 3], [1, 5], [2, 3], [2, 4], [2, 5], [2, 6], [3, 4], [3, 5], [3, 6], [4, 5], [5, 6]]
  replace denormalModeKeys: >-
    ["machineFunctionInfo.mode.fp32-input-denormals", "machineFunctionInfo.mode.fp32-output-denormals",
     "machineFunctionInfo.mode.fp64-fp16-input-denormals", "machineFunctionInfo.mode.fp64-fp16-output-denormals"]

meanings:
  SI_PC_ADD_REL_OFFSET: meansOffsetFromPc(["32-lo", "32-hi"])
  SI_PC_ADD_REL_OFFSET64: meansOffsetFromPc(["64"])
  S_MOV_B32, S_MOV_B64, G_GLOBAL_VALUE: meansMoveOfAddress
  llvm.amdgcn.is.shared: meansPointsInto(p3)
  llvm.amdgcn.is.private: meansPointsInto(p5)
  llvm.amdgcn.workitem.id.x: workItemId(0)
  llvm.amdgcn.workitem.id.y: workItemId(1)
  llvm.amdgcn.workitem.id.z: workItemId(2)
  llvm.amdgcn.workgroup.id.x: workGroupId(0)
  llvm.amdgcn.workgroup.id.y: workGroupId(1)
  llvm.amdgcn.workgroup.id.z: workGroupId(2)
  llvm.amdgcn.implicitarg.ptr: implicitArguments
  llvm.amdgcn.dispatch.id: readPreloaded("dispatchID")
  G_PTR_ADD: meansPointerSum
  G_ADDRSPACE_CAST: meansAddressCast
  llvm.amdgcn.if: meansLaneMask(@llvm.amdgcn.if)
  llvm.amdgcn.else: meansLaneMask(@llvm.amdgcn.else)
  llvm.amdgcn.loop: meansLoopTest
  SI_IF: meansSkip(@llvm.amdgcn.if)
  SI_ELSE: meansSkip(@llvm.amdgcn.else)
  SI_LOOP: meansRepeat
  llvm.amdgcn.wavefrontsize: const(type(0), 64 if isWave64 else 32)
  llvm.amdgcn.kernarg.segment.ptr: meansPreloadedPointer("kernargSegmentPtr")
  llvm.amdgcn.dispatch.ptr: readPreloaded("dispatchPtr")
  llvm.amdgcn.queue.ptr: readPreloaded("queuePtr")
  llvm.amdgcn.readfirstlane, llvm.amdgcn.readlane, llvm.amdgcn.permlane64, llvm.amdgcn.mov.dpp8: meansLaneMove([0])
  llvm.amdgcn.permlane16, llvm.amdgcn.permlanex16, llvm.amdgcn.update.dpp, llvm.amdgcn.set.inactive*: meansLaneMove([0, 1])
  llvm.amdgcn.writelane: meansLaneMove([0, 2])
  llvm.amdgcn.fdiv.fast: meansFastDivision
  llvm.amdgcn.div.scale: meansDivisionScale
  llvm.amdgcn.div.fmas: meansScaledMultiplyAdd
  llvm.amdgcn.div.fixup: meansDivisionFixup
  S_DENORM_MODE, S_SETREG_IMM32_B32: meansDenormalMode
  G_AMDGPU_FFBH_U32: meansCountOrMinusOne(G_CTLZ)
  G_AMDGPU_FFBL_B32: meansCountOrMinusOne(G_CTTZ)
  llvm.amdgcn.sffbh: meansSignBitCount
  llvm.amdgcn.ubfe: meansUnsignedField
  G_AMDGPU_MAD_U64_U32: meansMultiplyAdd(G_ZEXT, G_UADDO)
  G_AMDGPU_MAD_I64_I32: meansMultiplyAdd(G_SEXT, G_SADDO)
  G_AMDGPU_SMED3: meansMedian(G_SMIN, G_SMAX)
  G_AMDGPU_UMED3: meansMedian(G_UMIN, G_UMAX)
  G_AMDGPU_ATOMIC_CMPXCHG: meansCompareExchange
  llvm.amdgcn.s.buffer.load, G_AMDGPU_S_BUFFER_LOAD: meansScalarBufferLoad(type(0))
  G_AMDGPU_S_BUFFER_LOAD_UBYTE: meansScalarBufferLoad(s8)
  G_AMDGPU_S_BUFFER_LOAD_USHORT: meansScalarBufferLoad(s16)
  G_AMDGPU_RCP_IFLAG, llvm.amdgcn.rcp: meansReciprocal
  llvm.amdgcn.rsq: meansReciprocalRoot
  llvm.amdgcn.sqrt: meansApproximate(G_FSQRT)
  llvm.amdgcn.exp2: meansApproximate(G_FEXP2)
  llvm.amdgcn.log: meansApproximate(G_FLOG2)
  llvm.amdgcn.sin: meansOfTurns(G_FSIN)
  llvm.amdgcn.cos: meansOfTurns(G_FCOS)
  llvm.amdgcn.fract: meansFraction
  llvm.amdgcn.frexp.mant: meansSignificand
  llvm.amdgcn.frexp.exp: meansExponent
  llvm.amdgcn.fmul.legacy: meansLegacyProduct

expansions:
  # Each operand names the same symbol, under one of the relocations.
  meansOffsetFromPc(relocations): |
    %dst = * operands...
    =>
    for kind in ["rel", "gotprel"]:
      let name = symbolUnder("amdgpu-" + kind + relocations[0], operands[0])
      let last = length(relocations) - 1
      if matches(name, "@*") and name == symbolUnder("amdgpu-" + kind + relocations[last], operands[last]):
        return G_GLOBAL_VALUE:type(0)(name) if kind == "rel" else tableEntryFor(name, type(0))
    decline
  meansMoveOfAddress: |
    %dst = * source
    =>
    for part in [["abs32-lo", 0, 32], ["abs32-hi", 32, 32], ["abs64", 0, 64]]:
      let name = symbolUnder("amdgpu-" + part[0], source)
      if matches(name, "@*") and bits(0) == part[2]:
        return slice(G_GLOBAL_VALUE:p1(name), part[1], type(0))
    if not isRegister(source) and spelling(source) in ["$src_shared_base", "$src_private_base"]:
      return COPY:type(0)(source)
    decline
  meansPointsInto(segment): |
    %dst = * %flat
    =>
    if globally-addressable-scratch and segment == p5:
      decline
    %dst = G_ICMP intpred(eq), slice(%flat, 32, s32), aperture(segment)
  meansPointerSum: |
    %dst = * %pointer, %offset
    =>
    if isVector(0) or not isBufferSpace(addressSpace(0)):
      decline
    return addToBufferPointer
  # Null stays null, and the low half is the offset. The high half says where the segment lies.
  meansAddressCast: |
    %dst = * %src
    =>
    if globally-addressable-scratch and p5 in [element(0), element(1)]:
      decline
    let converted = []
    for %lane in split(%src, element(1)):
      let converted = converted + [addressIn(element(0), %lane)]
    %dst = pack(type(0), converted)
  addressIn(t, %src): |
    if sharesFlatAddresses(t) and sharesFlatAddresses(%src):
      return cast(%src, t)
    elif (type(%src) == p0 and isSegment(t)) or (t == p0 and isSegment(%src)):
      %isNull = G_ICMP intpred(eq), %src, segmentNull if isSegment(%src) else 0
      %converted = slice(%src, 0, t) if isSegment(t) else pack(t, %src, aperture(type(%src)))
      return G_SELECT(%isNull, const(t, segmentNull if isSegment(t) else 0), %converted)
    elif t == p6 and bits(%src) == 64:
      return slice(%src, 0, t)
    elif type(%src) == p6 and bits(t) == 64:
      return pack(t, %src, const(s32, number(header("machineFunctionInfo.highBitsOf32BitAddress"))))
    return undef(t)
  # Other lanes decide these, so they stay unknown functions of their operand. The branches test the same functions.
  meansLaneMask(name): |
    %anyLane, %saved = * %lanes
    =>
    %anyLane:s1, %saved:type(1) = G_INTRINSIC name, %lanes
  meansLoopTest: |
    %done = * %finished
    =>
    %done:s1 = G_INTRINSIC @llvm.amdgcn.loop, %finished
  meansSkip(name): |
    %saved = * %lanes, target, rest...
    =>
    if bits(0) == 0:
      decline
    %anyLane:s1, %saved:type(0) = G_INTRINSIC name, %lanes
    G_BRCOND G_XOR(%anyLane, -1), target
  meansRepeat: |
    * %finished, target, rest...
    =>
    G_BRCOND G_XOR(G_INTRINSIC:s1(@llvm.amdgcn.loop, %finished), -1), target
  meansCountOrMinusOne(count): |
    %dst = * %x
    =>
    %zeros:type(0) = (count) %x
    %dst = G_SELECT G_ICMP(intpred(eq), %x, 0), -1, %zeros
  meansSignBitCount: |
    %dst = * %x
    =>
    %positive = G_XOR %x, G_ASHR(%x, bits(%x) - 1)
    %dst = G_SELECT G_ICMP(intpred(eq), %positive, 0), -1, G_CTLZ(%positive)
  meansUnsignedField: |
    %dst = * %x, %offset, %width
    =>
    %mask = G_SUB G_SHL(const(type(0), 1), G_AND(%width, 31)), 1
    %dst = G_AND G_LSHR(%x, G_AND(%offset, 31)), %mask
  meansMultiplyAdd(extend, add): |
    %sum, %carry = * %a, %b, %c
    =>
    %wideA:s64 = (extend) %a
    %wideB:s64 = (extend) %b
    %sum, %carry = (add) G_MUL(%wideA, %wideB), %c
  meansMedian(least, most): |
    %dst = * %a, %b, %c
    =>
    %low = (least) %a, %b
    %high = (most) %a, %b
    %capped = (least) %high, %c
    %dst = (most) %low, %capped
  meansCompareExchange: |
    %old = * %pointer, %pair
    =>
    %new, %expected = split(%pair, type(0))
    %old = G_ATOMIC_CMPXCHG %pointer, %expected, %new :: mem
  # A buffer checks its own bounds, so reading on to the next power of two is harmless: hence the alignment.
  meansScalarBufferLoad(stored): |
    %dst = * %resource, %offset, _
    =>
    %address = G_PTR_ADD cast(%resource, p8), zext(%offset, s128)
    %value:stored = G_LOAD %address :: access("dereferenceable invariant load", stored, 128, 8)
    %dst = zext(%value, type(0))
  meansReciprocal: |
    %dst = * %x
    =>
    %dst = afn G_FDIV 1.0, %x
  meansReciprocalRoot: |
    %dst = * %x
    =>
    %root = afn G_FSQRT %x
    %dst = afn G_FDIV 1.0, %root
  meansApproximate(function): |
    %dst = * %x
    =>
    %dst = afn (function) %x
  meansOfTurns(function): |
    %dst = * %turns
    =>
    %angle = G_FMUL G_FPEXT:s128(%turns), 6.283185307179586
    %wide = (function) %angle
    %dst = G_FPTRUNC %wide
  # The result stays below 1, even where the difference rounds up to it.
  meansFraction: |
    %dst = * %x
    =>
    %belowOne = G_SUB G_FADD(G_FSUB(%x, %x), 1.0), 1
    %dst = G_FMINIMUM G_FSUB(%x, G_FFLOOR(%x)), %belowOne
  meansSignificand: |
    %dst = * %x
    =>
    %dst, %exponent:s32 = G_FFREXP %x
  meansExponent: |
    %dst = * %x
    =>
    %significand:type(1), %dst = G_FFREXP %x
  # Zero times anything is zero.
  meansLegacyProduct: |
    %dst = * %a, %b
    =>
    %hasZero = G_OR G_FCMP(floatpred(oeq), %a, 0.0), G_FCMP(floatpred(oeq), %b, 0.0)
    %dst = G_SELECT %hasZero, 0.0, G_FMUL(%a, %b)
  # The model's bits are those of the hardware: the two for f32 come first.
  meansDenormalMode: |
    * mode, field, rest...
    =>
    if not hasOperand(implicitDef($mode)) or not (length(rest) == 1 or field == f32DenormalField):
      decline
    let t = scalar(4 if length(rest) == 1 else 2)
    copyTo($model_denormals, const(t, mode & ones(bits(t))))
  storedExponent(%x): |
    return zext(slice(%x, 23, s8) if bits(%x) == 32 else slice(%x, 52, s11), s32)
  isSubnormal(%x): |
    return G_IS_FPCLASS:s1(%x, 0x90)
  # The numerator or the denominator, scaled so that no step of a division overflows or is denormal, and whether that
  # scales the quotient.
  meansDivisionScale: |
    %dst, %isScaled = * %n, %d, picksNumerator
    =>
    let step = 64 if bits(0) == 32 else 128
    let isNumerator = picksNumerator != 0
    %gap = G_SUB storedExponent(%n), storedExponent(%d)
    %isHuge = G_ICMP intpred(sge), %gap, 96 if bits(0) == 32 else 768
    %isTiny = G_FCMP floatpred(olt), G_FABS(G_FDIV(%n, %d)), 0x1p-126 if bits(0) == 32 else 0x1p-1022
    %hasTinyInverse = isSubnormal(G_FDIV(1.0, %d))
    %hasSmallNumerator = G_ICMP intpred(ule), storedExponent(%n), 23 if bits(0) == 32 else 53
    %power = G_SELECT %hasSmallNumerator, const(s32, step), 0
    %power = G_SELECT %isTiny, step if isNumerator else 0, %power
    %power = G_SELECT %hasTinyInverse, G_SELECT(%isTiny, const(s32, 0 if isNumerator else -step), -step), %power
    %power = G_SELECT isSubnormal(%d), step, %power
    %power = G_SELECT %isHuge, 0 if isNumerator else step, %power
    %dst = G_FLDEXP %n if isNumerator else %d, %power
    %isScaled = G_OR %isHuge, G_AND(%isTiny, G_XOR(isSubnormal(%d), -1))
  # Undoes that scaling before it rounds: up for a large quotient, and down for a small one.
  meansScaledMultiplyAdd: |
    %dst = * %a, %b, %c, %isScaled
    =>
    let step = 64 if bits(0) == 32 else 128
    %sum = G_FMA %a, %b, %c
    %small = G_FPTRUNC:type(0)(G_FLDEXP(G_FMA(G_FPEXT:s128(%a), G_FPEXT:s128(%b), G_FPEXT:s128(%c)), -step))
    %dst = G_SELECT %isScaled, G_SELECT(G_FCMP(floatpred(oge), G_FMUL(%c, %c), 1.0), G_FLDEXP(%sum, step), %small), %sum
  # The quotient with its proper sign, unless an operand is special or the steps have overflowed.
  meansDivisionFixup: |
    %dst = * %quotient, %d, %n
    =>
    %exact = G_FDIV %n, %d
    %isSpecial = G_OR G_IS_FPCLASS:s1(%n, 0x267), G_IS_FPCLASS:s1(%d, 0x267)
    %size = G_SELECT G_IS_FPCLASS:s1(%quotient, 0x207), G_FDIV(const(type(0), 1.0), 0.0), %quotient
    if bits(0) > 16:
      %gap = G_SUB storedExponent(%n), storedExponent(%d)
      %size = G_SELECT G_ICMP(intpred(slt), %gap, -150 if bits(0) == 32 else -1075), 0.0, %size
    %dst = G_SELECT %isSpecial, %exact, G_OR(G_FABS(%size), G_AND(G_XOR(%n, %d), signBit(0)))
  meansFastDivision: |
    %dst = * %n, %d
    =>
    %dst = afn G_FDIV %n, %d
  # Only where the header names the register.
  meansPreloadedPointer(name): |
    let register = header("machineFunctionInfo.argumentInfo." + name + ".reg")
    if register == "" or not callingConvention in ["amdgpu_kernel", "spir_kernel"]:
      decline
    return onEntry(register, type(0))
  # What other lanes hold is unknown, but each byte of the operands at `positions` moves in the same way.
  meansLaneMove(positions): |
    %dst = * operands...
    =>
    let moved = []
    for offset in range(0, bits(0), 8):
      let bytes = []
      for at in range(0, length(operands)):
        let bytes = bytes + [slice(operands[at], offset, s8) if at in positions else operands[at]]
      let moved = moved + [G_INTRINSIC:s8(intrinsic, bytes)]
    %dst = pack(type(0), moved)
