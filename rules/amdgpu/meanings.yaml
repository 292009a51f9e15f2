# What the target's own instructions compute, for `gisel run` and `gisel verify`. The legalizer does not read this.
#
# `afn` marks an approximation: it is tested as if it were exact, and a proof assumes nothing about it.
# The hardware's bounds are 1 ulp for rcp, rsq, sqrt, exp2 and log in single and half precision.

meanings:
  G_PTR_ADD: meansPointerSum
  G_ADDRSPACE_CAST: meansAddressCast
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
  meansPointerSum: |
    %dst = * %pointer, %offset
    =>
    if isVector(0) or not isBufferSpace(addressSpace(0)):
      decline
    return addToBufferPointer
  # Null stays null, and the low half is the offset. Where a segment lies among flat addresses is left open.
  meansAddressCast: |
    %dst = * %src
    =>
    if isVector(0) or globally-addressable-scratch:
      decline
    elif sharesFlatAddresses(0) and sharesFlatAddresses(1):
      return cast(%src, type(0))
    elif (type(1) == p0 and isSegment(0)) or (type(0) == p0 and isSegment(1)):
      %isNull = G_ICMP intpred(eq), %src, segmentNull if isSegment(1) else 0
      return G_SELECT(%isNull, const(type(0), segmentNull if isSegment(0) else 0), slice(%src, 0, type(0)))
    elif (type(0) == p6 and bits(1) == 64) or (type(1) == p6 and bits(0) == 64):
      return slice(%src, 0, type(0))
    %dst = undef(type(0))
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
