# The hardware converts 32-bit integers only.
expansions:
  # Both halves convert exactly, so only the sum rounds.
  i64ToF64: |
    %dst = * %x
    =>
    %low, %high = split(%x, s32)
    %upper:s64 = opcode %high
    %dst = G_FADD G_FLDEXP(%upper, const(s32, 32)), G_UITOFP:s64(%low)

  # Moves the leading digits into the high word, whose last bit then tells whether the low word holds any more.
  i64ToF32: |
    %dst = * %x
    =>
    %low, %high = split(%x, s32)
    if opcode == G_SITOFP:
      ; One sign bit must stay. If the high word holds nothing else, the low word's top bit serves when it is equal.
      %most = G_ADD G_ASHR(G_XOR(%low, %high), 31), 32
      %shift = G_UMIN G_SUB(G_INTRINSIC(@llvm.amdgcn.sffbh, %high), 1), %most
    else:
      %shift = G_CTLZ %high
    %rest, %digits = split(G_SHL(%x, %shift), s32)
    %rounded:s32 = opcode G_OR(%digits, G_UMIN(%rest, 1))
    %dst = G_FLDEXP %rounded, G_SUB(32, %shift)

  # Every finite f16 fits in 32 bits.
  f16ToWideInteger: |
    %dst = * %x
    =>
    %word:s32 = opcode %x
    %dst = sext(%word, type(0)) if opcode == G_FPTOSI else zext(%word, type(0))

  # high = floor(x / 2^32) and low = x - high * 2^32. For a negative x that low part has more digits than an f32,
  # so there the magnitude is converted and the sign put back afterwards.
  floatToI64: |
    %dst = * %x
    =>
    let byMagnitude = opcode == G_FPTOSI and type(1) == s32
    %whole = G_INTRINSIC_TRUNC %x
    if byMagnitude:
      %whole = G_FABS %whole
    %upper = G_FFLOOR G_FMUL(%whole, 0x1p-32)
    %high:s32 = (G_FPTOUI if byMagnitude else opcode) %upper
    %dst = pack(s64, G_FPTOUI:s32(G_FMA(%upper, -0x1p32, %whole)), %high)
    if byMagnitude:
      %sign = G_ASHR %x, 31
      %signs = pack(s64, %sign, %sign)
      %dst = G_SUB G_XOR(%dst, %signs), %signs
