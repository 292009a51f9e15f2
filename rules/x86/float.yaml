# Floating point: f32 and f64 in SSE registers, f80 on the x87 stack, and the rest in the runtime library.
define:
  isSseFloat(i): not soft-float and (type(i) == s32 and sse or type(i) == s64 and sse2)
  isX87Float(i): hasX87 and type(i) in [s32, s64, s80] and not isSseFloat(i)
  isNativeFloat(i): isSseFloat(i) or isX87Float(i)
  comparesOrConverts: "[G_FCMP, G_FPEXT, G_FPTRUNC, G_FPTOSI, G_FPTOUI]"
  # It does only in the small code model, and at a fixed address in the large one.
  selectionFindsPool: codeModel == "small" or codeModel == "large" and not isPositionIndependent
  x87Effects: "[implicit-def $fpsw, implicit $fpcw]"

opcodes:
  ? G_FCONSTANT, G_FABS, G_FNEG, G_FCOPYSIGN, G_FPEXT, G_FPTRUNC, G_FPTOSI, G_FPTOUI, G_SITOFP, G_UITOFP, G_FADD, G_FSUB,
    G_FMUL, G_FDIV, G_FSQRT, G_FCMP
  : - unsupportedIf(not hasX87 and (type(0) == s80 or opcode in comparesOrConverts and type(1) == s80), "the x87 is turned off")

  G_FCONSTANT:
    - expandIf(isNativeFloat(0), constantBeyondSelection)
  G_FCONSTANT, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FSQRT:
    - legalIf(isNativeFloat(0))

  G_FABS, G_FNEG:
    - lowerIf(isVectorRegister(0))
  G_FABS:
    - legalFor(s80)
  G_FNEG:
    - legalFor(s80) when llvmRelease >= 23
    - expandFor(negateX87, s80)
  G_FPEXTLOAD, G_FPTRUNCSTORE:
    - legalIf(type(0) == s80 and type(1) == p0 and memBits in [32, 64] and not isAtomic) when hasX87
  G_FCOPYSIGN:
    - expandIf(type(0) == s80, copySignByNegating)
  G_IS_FPCLASS, G_FPTOSI_SAT, G_FPTOUI_SAT:
    - expandIf(type(1) == s80, onQuad)
  G_FPTOSI, G_FPTOUI:
    - expandIf(type(1) == s80 and bits(0) > 128, onQuad)

  G_STRICT_FADD, G_STRICT_FSUB, G_STRICT_FMUL, G_STRICT_FDIV:
    - expandIf(isSseFloat(0) or type(0) == s80 and hasX87, strictInstruction)

  G_FCMP:
    - legalIf(type(0) == s8 and isNativeFloat(1))
    - clampScalar(0, s8, s8) when isNativeFloat(1)

  G_FPEXT:
    - legalFor([s64, s32]) when hasSse
    - legalFor([<4 x s64>, <4 x s32>]) when avx and hasSse
    - legalFor([<8 x s64>, <8 x s32>]) when avx512f and hasSse
    # Only libgcc is sure to extend a half to every format in one step.
    - libcallIf(type(1) == s16 and (type(0) in [s32, s128] or not isApple and (type(0) == s80 or hasGlibc)))
  G_FPTRUNC:
    - legalFor([s32, s64]) when hasSse
    - legalFor([<4 x s32>, <4 x s64>]) when avx and hasSse
    - legalFor([<8 x s32>, <8 x s64>]) when avx512f and hasSse
  G_FPEXT, G_FPTRUNC:
    - expandIf(type(0) == s80 and isSseFloat(1) or isSseFloat(0) and type(1) == s80, convertThroughMemory)
    - expandIf(isNativeFloat(0) and isNativeFloat(1) and (isX87Float(0) or isX87Float(1)), convertOnX87)

  G_RESET_FPENV, G_RESET_FPMODE:
    - libcall()

  G_LROUND, G_LLROUND:
    - halfInF32(1)
    - libcallIf(type(0) in [s32, s64] and isLibraryFloat(1))

  G_FPTOSI, G_FPTOUI:
    - legalIf(type(0) in [s32, word] and isSseFloat(1) and (opcode == G_FPTOSI or avx512f))
    - expandIf(opcode == G_FPTOUI and isSseFloat(1) and bits(0) < 32 and not avx512f, smallUnsignedAsSigned)
    - toRegisterSize(0, 32)
  G_FPTOSI:
    - expandIf(type(0) in [s32, word] and isX87Float(1), storeX87AsInteger)
  G_FPTOUI:
    - expandIf(type(0) in [s32, s64] and isNativeFloat(1), unsignedBySignedConversion) when 64bit-mode

  G_SITOFP, G_UITOFP:
    - legalIf(isSseFloat(0) and type(1) in [s32, word] and (opcode == G_SITOFP or avx512f))
    - expandIf(opcode == G_SITOFP and isX87Float(0) and type(1) == s16, loadIntegerToX87)
    - expandIf(opcode == G_UITOFP and isNativeFloat(0) and isScalar(1) and bits(1) < 32, smallUnsignedToFloat)
    - toRegisterSize(1, 32)
  G_SITOFP:
    - expandIf(isX87Float(0) and type(1) in [s32, word], loadIntegerToX87)
  G_UITOFP:
    - expandIf(isSseFloat(0) and type(1) in [s32, s64] or isX87Float(0) and type(1) == s32, floatBySignedConversion) when 64bit-mode
    - expandFor(unsignedToX87, [s80, s64]) when 64bit-mode

  G_GET_ROUNDING, G_SET_ROUNDING:
    - unsupportedIf(not (hasSse and hasX87), "the rounding mode is kept by the x87 and by SSE, of which one is turned off")
  G_GET_ROUNDING:
    - expand(readRoundingMode)
  G_SET_ROUNDING:
    - expand(writeRoundingMode)

expansions:
  strictInstruction: |
    %dst = * %x, %y
    =>
    let name = routineIn(strictMnemonics) + ("SSrr" if bits(0) == 32 else "SDrr" if bits(0) == 64 else "_Fp80")
    let class = "rfp80" if bits(0) == 80 else "fr" + bits(0)
    %dst = name inClass(%x, class), inClass(%y, class), x87Effects if bits(0) == 80 else implicit $mxcsr
    %dst = inClass(%dst, class)

  smallUnsignedAsSigned: |
    %dst = G_FPTOUI %x
    =>
    %dst = trunc(G_FPTOSI:s32(%x), type(0))

  smallUnsignedToFloat: |
    %dst = G_UITOFP %x
    =>
    %dst = G_SITOFP zext(%x, s32)

  negateX87: |
    %dst = G_FNEG %x
    =>
    %dst:s80@rfp80 = CHS_Fp80 inClass(%x, "rfp80"), implicit-def $fpsw

  copySignByNegating: |
    %dst = G_FCOPYSIGN %x, %y
    =>
    %size = G_FABS %x
    %dst = G_SELECT slice(%y, bits(%y) - 1, s1), G_FNEG(%size), %size

  # The format is a quad's, but for a leading bit that is stored. Where that belies the exponent, the value is a NaN.
  onQuad: |
    %dst = * %x, rest...
    =>
    %isValid = G_XOR G_ICMP(intpred(eq), G_AND(slice(%x, 64, s16), 0x7FFF), 0), slice(%x, 63, s1)
    %quad = pack(s128, const(s49, 0), slice(%x, 0, s63), slice(%x, 64, s16))
    %dst = opcode G_SELECT(%isValid, %quad, 0x7FFF << 112 | 1), rest

  # The sum is exact.
  unsignedToX87: |
    %dst = G_UITOFP %x
    =>
    %signed:s80 = G_SITOFP %x
    %dst = G_SELECT G_ICMP(intpred(slt), %x, 0), G_FADD(%signed, 0x1p64), %signed

  constantBeyondSelection: |
    if selectionFindsPool:
      decline
    return loadFromPool

  # The x87 converts only on the way to or from memory.
  convertThroughMemory: |
    %dst = G_FPEXT|G_FPTRUNC %x
    =>
    let slot = stackSlot(type(1) if opcode == G_FPEXT else type(0))
    if opcode == G_FPTRUNC:
      ("ST_Fp80m" + bits(0)) addressAt(slot.name), inClass(%x, "rfp80"), x87Effects :: accessTo(slot, "store")
      return loadFrom(slot)
    storeTo(slot, %x)
    %dst:s80@rfp80 = ("LD_Fp" + bits(1) + "m80") addressAt(slot.name), x87Effects :: accessTo(slot, "load")

  # The same where the narrow side may be on the x87's stack too, or the wide side is no f80.
  convertOnX87: |
    %dst = G_FPEXT|G_FPTRUNC %x
    =>
    let slot = stackSlot(type(1) if opcode == G_FPEXT else type(0))
    let wide = max(bits(0), bits(1))
    if opcode == G_FPTRUNC:
      ("ST_Fp" + wide + "m" + bits(0)) addressAt(slot.name), inClass(%x, "rfp" + wide), x87Effects :: accessTo(slot, "store")
      return loadFrom(slot)
    storeTo(slot, %x)
    %dst:type(0) = ("LD_Fp" + bits(1) + "m" + wide) addressAt(slot.name), x87Effects :: accessTo(slot, "load")
    %dst = inClass(%dst, "rfp" + wide)

  storeX87AsInteger: |
    %dst = G_FPTOSI %x
    =>
    let slot = stackSlot(type(0))
    G_FIST %x, slot.address :: accessTo(slot, "store")
    %dst = loadFrom(slot)

  loadIntegerToX87: |
    %dst = G_SITOFP %x
    =>
    let slot = stackSlot(type(1))
    storeTo(slot, %x)
    %dst = G_FILD slot.address :: accessTo(slot, "load")

  readControlWord(slot): |
    G_FNSTCW16 slot.address :: accessTo(slot, "store")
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
    let control = Slot(status.address, s16, status.name)
    storeTo(control, G_OR(G_AND(readControlWord(control), ~0xC00), trunc(%field, s16)))
    G_FLDCW16 control.address :: accessTo(control, "load")
    G_INTRINSIC_W_SIDE_EFFECTS @llvm.x86.sse.stmxcsr, status.address :: accessTo(status, "store")
    storeTo(status, G_OR(G_AND(loadFrom(status), ~0x6000), G_SHL(%field, 3)))
    G_INTRINSIC_W_SIDE_EFFECTS @llvm.x86.sse.ldmxcsr, status.address :: accessTo(status, "load")
