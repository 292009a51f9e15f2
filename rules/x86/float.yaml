# Floating point: f32 and f64 in SSE registers, f80 on the x87 stack, and the rest in the runtime library.
define:
  isSseFloat(i): type(i) in [s32, s64]
  isNativeFloat(i): isSseFloat(i) or type(i) == s80

opcodes:
  G_FCONSTANT, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FSQRT:
    - legalIf(isNativeFloat(0))

  G_FABS:
    - legalFor(s80)

  G_FCMP:
    - legalIf(type(0) == s8 and isNativeFloat(1))
    - clampScalar(0, s8, s8) when isNativeFloat(1)

  G_FPEXT:
    - legalFor([s64, s32])
    - legalFor([<4 x s64>, <4 x s32>]) when avx
    - legalFor([<8 x s64>, <8 x s32>]) when avx512f
    - libcallIf(type(1) == s16)
  G_FPTRUNC:
    - legalFor([s32, s64])
    - legalFor([<4 x s32>, <4 x s64>]) when avx
    - legalFor([<8 x s32>, <8 x s64>]) when avx512f
  G_FPEXT, G_FPTRUNC:
    - unsupportedIf(isNativeFloat(0) and isNativeFloat(1), "LLVM's selector cannot move a value between SSE and x87")

  G_LROUND, G_LLROUND:
    - halfInF32(1)
    - libcallIf(type(0) in [s32, s64] and isLibraryFloat(1))

  G_FPTOSI, G_FPTOUI:
    - legalIf(type(0) in [s32, s64] and isSseFloat(1) and (opcode == G_FPTOSI or avx512f))
    - expandIf(opcode == G_FPTOUI and isSseFloat(1) and bits(0) < 32 and not avx512f, smallUnsignedAsSigned)
    - toRegisterSize(0, 32)
  G_FPTOSI:
    - expandFor(storeX87AsInteger, [s32, s80], [s64, s80])
  G_FPTOUI:
    - expandIf(type(0) in [s32, s64] and isNativeFloat(1), unsignedBySignedConversion)

  G_SITOFP, G_UITOFP:
    - legalIf(isSseFloat(0) and type(1) in [s32, s64] and (opcode == G_SITOFP or avx512f))
    - toRegisterSize(1, 32)
  G_SITOFP:
    - expandFor(loadIntegerToX87, [s80, s32], [s80, s64])
  G_UITOFP:
    - expandIf(isSseFloat(0) and type(1) in [s32, s64] or type(0) == s80 and type(1) == s32, floatBySignedConversion)

  G_GET_ROUNDING:
    - expand(readRoundingMode)
  G_SET_ROUNDING:
    - expand(writeRoundingMode)

expansions:
  smallUnsignedAsSigned: |
    %dst = G_FPTOUI %x
    =>
    %dst = trunc(G_FPTOSI:s32(%x), type(0))

  # The x87 converts only on the way to or from memory.
  storeX87AsInteger: |
    %dst = G_FPTOSI %x
    =>
    let slot = stackSlot(type(0))
    G_FIST %x, slot[0] :: accessTo(slot, "store")
    %dst = loadFrom(slot)

  loadIntegerToX87: |
    %dst = G_SITOFP %x
    =>
    let slot = stackSlot(type(1))
    storeTo(slot, %x)
    %dst = G_FILD slot[0] :: accessTo(slot, "load")

  readControlWord(slot): |
    G_FNSTCW16 slot[0] :: accessTo(slot, "store")
    return loadFrom(slot)

  # Bits 10 and 11 of the control word count nearest, down, up, toward zero, which C calls 1, 3, 2 and 0.
  readRoundingMode: |
    %twiceMode = G_AND G_LSHR(zext(readControlWord(stackSlot(s16)), s32), 9), 6
    return zext(G_AND(G_LSHR(const(s32, 0x2D), %twiceMode), 3), type(0))

  # The SSE unit has the same field, three bits higher.
  writeRoundingMode: |
    G_SET_ROUNDING %mode
    =>
    %field = G_AND G_SHL(const(s32, 0xC9), G_ADD(G_SHL(zext(%mode, s32), 1), 4)), 0xC00
    let status = stackSlot(s32)
    let control = [status[0], s16, status[2]]
    storeTo(control, G_OR(G_AND(readControlWord(control), ~0xC00), trunc(%field, s16)))
    G_FLDCW16 control[0] :: accessTo(control, "load")
    G_INTRINSIC_W_SIDE_EFFECTS @llvm.x86.sse.stmxcsr, status[0] :: accessTo(status, "store")
    storeTo(status, G_OR(G_AND(loadFrom(status), ~0x6000), G_SHL(%field, 3)))
    G_INTRINSIC_W_SIDE_EFFECTS @llvm.x86.sse.ldmxcsr, status[0] :: accessTo(status, "load")
