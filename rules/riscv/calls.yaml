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

  replace integerArgumentRegisters(bits): "[$x10, $x11, $x12, $x13, $x14, $x15] + ([] if isEmbeddedAbi else [$x16, $x17])"
  replace integerResultRegisters(bits): "[$x10, $x11]"
  replace floatArgumentRegisters(bits): >-
    [] if bits > abiFloatBits else
    [$f10_d, $f11_d, $f12_d, $f13_d, $f14_d, $f15_d, $f16_d, $f17_d] if bits == 64 else
    [$f10_f, $f11_f, $f12_f, $f13_f, $f14_f, $f15_f, $f16_f, $f17_f] if floatSlotBits(bits) == 32 else
    [$f10_h, $f11_h, $f12_h, $f13_h, $f14_h, $f15_h, $f16_h, $f17_h]
  replace floatSlotBits(bits): 32 if bits == 16 and not zfhmin else bits
  replace floatResultRegisters(bits): floatArgumentRegisters(bits)
  # On RV64 even an unsigned int is held sign-extended.
  replace extendsArgumentBySign(bits, kind): kind == "signed" or bits == 32
  replace argumentWays(bits, kind, earlier): >-
    inMemory if bits > 2 * registerBits else
    inFloatRegister(floatArgumentRegisters(bits), bits, kind) + inIntegerRegisters(bits, 1, true)
    + onStack(registerBits / 8, 4 if isEmbeddedAbi and not 64bit else roundUp(bits, registerBits) / 8)
  replace resultWays(bits, kind): usualResultWays(bits, kind) + inMemory
  abiFitsChip: abi == "" or matches(abi, "lp64*" if 64bit else "ilp32*") and (f or abiFloatBits < 32) and (d or abiFloatBits < 64)
  reservesArgumentRegister: >-
    reserve-x10 or reserve-x11 or reserve-x12 or reserve-x13 or reserve-x14 or reserve-x15 or reserve-x16 or reserve-x17
  fixedOffset(index): number(header("fixedStack." + ~index + ".offset"))

opcodes:
  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - libcall()

  G_DYN_STACKALLOC:
    - expand(allocateWithProbes)

  G_VASTART:
    - expand(startVariableArguments)

  G_VAARG:
    - lowerIf(not isVector(0) and bits(0) <= 2 * registerBits)

intrinsics:
  llvm.va_copy:
    - expand(copyVariableArguments(registerBits / 8))
  llvm.frameaddress:
    - expandFor(frameAddress, p0)
  llvm.returnaddress:
    - expandFor(returnAddress, p0)

expansions:
  replace beginCall(stackBytes): |
    if not abiFitsChip or not moduleFlag("target-abi") in ["", abi]:
      refuse "the ABI `" + abi + "` contradicts the chip or the IR module"
    elif reservesArgumentRegister:
      refuse "no routine can be called while an argument register is reserved"
    ADJCALLSTACKDOWN stackBytes, 0, implicit-def $x2, implicit $x2

  replace finishCall(symbol, registers, stackBytes): |
    PseudoCALL "target-flags(riscv-call) " + symbol, preservedRegisters, implicit-def $x1, registers
    ADJCALLSTACKUP stackBytes, 0, implicit-def $x2, implicit $x2

  # `llc` lists the fixed objects in one order and numbers them in the other when it reads them back. Of the two that
  # the index may mean, the variable arguments are the higher: the padding and the named arguments lie below them.
  startVariableArguments: |
    G_VASTART %list
    =>
    needsPlatform
    let index = number(header("machineFunctionInfo.varArgsFrameIndex"))
    let mirrored = ~(headerCount("fixedStack") + index)
    if index < 0 and mirrored < 0 and fixedOffset(mirrored) > fixedOffset(index):
      let index = mirrored
    %first:p0 = G_FRAME_INDEX frameObject(index)
    G_STORE %first, %list :: mem

  allocateWithProbes: |
    if attribute("probe-stack") != "inline-asm":
      decline
    %top = inClass(loweredStackPointer, "gpr")
    PROBED_STACKALLOC_DYN %top, implicit-def $x2, implicit $x2
    return %top

  # The return address and the caller's frame pointer lie just below where a frame pointer points.
  frameAddress: |
    %dst = * depth
    =>
    setHeader("frameInfo.isFrameAddressTaken", true)
    %dst = COPY $x8
    for step in range(0, depth):
      %dst = loadField(%dst, -2 * registerBits / 8, p0)

  returnAddress: |
    %dst = * depth
    =>
    setHeader("frameInfo.isReturnAddressTaken", true)
    %dst = liveIn("$x1", p0, "gpr") if depth == 0 else loadField(frameAddress, -registerBits / 8, p0)
