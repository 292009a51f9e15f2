# The calling convention and variable arguments.
define:
  # Without a stated ABI, floats go in the widest registers that the chip has.
  abi: moduleFlag("target-abi") if option("target-abi") == "" else option("target-abi")
  abiFloatBits: >-
    (0 if e else 64 if d else 32 if f else 0) if abi == "" else
    64 if matches(abi, "*d") else 32 if matches(abi, "*f") else 0
  isEmbeddedAbi: matches(abi, "*e") or (abi == "" and e)
  preservedRegisters: >-
    "csr_ilp32e_lp64e" if isEmbeddedAbi else "csr_ilp32d_lp64d" if abiFloatBits == 64 else
    "csr_ilp32f_lp64f" if abiFloatBits == 32 else "csr_ilp32_lp64"

  integerArgumentRegisters(bits): "[$x10, $x11, $x12, $x13, $x14, $x15] + ([] if isEmbeddedAbi else [$x16, $x17])"
  integerResultRegisters(bits): "[$x10, $x11]"
  floatArgumentRegisters(bits): >-
    [] if bits > abiFloatBits else
    [$f10_d, $f11_d, $f12_d, $f13_d, $f14_d, $f15_d, $f16_d, $f17_d] if bits == 64 else
    [$f10_f, $f11_f, $f12_f, $f13_f, $f14_f, $f15_f, $f16_f, $f17_f] if floatSlotBits(bits) == 32 else
    [$f10_h, $f11_h, $f12_h, $f13_h, $f14_h, $f15_h, $f16_h, $f17_h]
  floatSlotBits(bits): 32 if bits == 16 and not zfhmin else bits
  floatResultRegisters(bits): floatArgumentRegisters(bits)
  # On RV64 even an unsigned int is held sign-extended.
  extendsArgumentBySign(bits, kind): kind == "signed" or bits == 32
  stackSlotBytes(bits): roundUp(bits, registerBits) / 8
  stackArgumentAlignBytes(roomBytes): 4 if isEmbeddedAbi and not 64bit else roomBytes
  fillsIntegerRegisters: true
  isPassedByReference(bits): bits > 2 * registerBits
  returnsInMemory: true
  fixedOffset(index): number(header("fixedStack." + ~index + ".offset"))

opcodes:
  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - libcall()

  G_VASTART:
    - expand(startVariableArguments)

  G_VAARG:
    - lowerIf(not isVector(0) and bits(0) <= 2 * registerBits)

intrinsics:
  llvm.va_copy:
    - expand(copyVariableArguments(registerBits / 8))

expansions:
  beginCall(stackBytes): |
    ADJCALLSTACKDOWN stackBytes, 0, implicit-def $x2, implicit $x2

  finishCall(symbol, registers, stackBytes): |
    PseudoCALL "target-flags(riscv-call) " + symbol, preservedRegisters, implicit-def $x1, registers
    ADJCALLSTACKUP stackBytes, 0, implicit-def $x2, implicit $x2

  # `llc` lists the fixed objects in one order and numbers them in the other when it reads them back. Of the two that
  # the index may mean, the variable arguments are the higher: the padding and the named arguments lie below them.
  startVariableArguments: |
    G_VASTART %list
    =>
    let index = number(header("machineFunctionInfo.varArgsFrameIndex"))
    let mirrored = ~(hook("headerCount", "fixedStack") + index)
    if index < 0 and mirrored < 0 and fixedOffset(mirrored) > fixedOffset(index):
      let index = mirrored
    %first:p0 = G_FRAME_INDEX hook("frameObject", index)
    G_STORE %first, %list :: mem
