# The calling convention, variable arguments, and addresses.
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
    [] if bits > abiFloatBits else [$f10_d, $f11_d, $f12_d] if bits == 64 else
    [$f10_f, $f11_f, $f12_f] if floatSlotBits(bits) == 32 else [$f10_h, $f11_h, $f12_h]
  floatSlotBits(bits): 32 if bits == 16 and not zfhmin else bits
  floatResultRegisters(bits): floatArgumentRegisters(bits)
  # On RV64 even an unsigned int is held sign-extended.
  extendsArgumentBySign(bits, kind): kind == "signed" or bits == 32

opcodes:
  G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR, G_BRINDIRECT:
    - legalFor(p0)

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

  startVariableArguments: |
    G_VASTART %list
    =>
    %first:p0 = G_FRAME_INDEX hook("frameObject", number(header("machineFunctionInfo.varArgsFrameIndex")))
    G_STORE %first, %list :: mem
