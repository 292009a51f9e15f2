# The calling conventions: System V for 32 and 64 bits, and Windows for 64.
define:
  replace integerSlotBits(bits): 32 if bits <= 32 else 64
  replace integerArgumentRegisters(bits): >-
    ([$ecx, $edx, $r8d, $r9d] if bits == 32 else [$rcx, $rdx, $r8, $r9]) if isWindows64 else
    [$edi, $esi, $edx, $ecx, $r8d, $r9d] if bits == 32 else [$rdi, $rsi, $rdx, $rcx, $r8, $r9]
  replace integerResultRegisters(bits): "[$eax, $edx] if bits == 32 else [$rax] if isWindows64 else [$rax, $rdx]"
  replace floatArgumentRegisters(bits):
    "[] if bits == 80 or not passesInSse(bits) else [$xmm0, $xmm1, $xmm2, $xmm3, $xmm4, $xmm5, $xmm6, $xmm7]"
  replace floatResultRegisters(bits): >-
    [] if isWindows64 and bits > 64 else
    [$fp0] if bits == 80 or not 64bit-mode and hasX87 and bits in [32, 64] else
    [$xmm0, $xmm1] if passesInSse(bits) and (64bit-mode or bits == 16) else []
  # Apple's routines for halves are older than their place in the ABI, but for those of the widest formats.
  passesInSse(bits): hasSse and (bits != 16 or not isApple or max(bits(0), bits(1)) > 64)
  replace packsFloatPair(bits): bits == 32
  # No instruction moves 16 bits between an SSE register and an integer register.
  replace floatSlotBits(bits): max(bits, 32)

  systemVWays(bits, kind): >-
    onStack(16) if kind == "float" and bits == 80 else onStack(8) if bits > 128 else
    (inFloatRegister(floatArgumentRegisters(bits), bits, kind) if kind == "float" and passesInSse(bits) else inIntegerRegisters(bits))
    + onStack(8, 16 if bits > 64 else 8)
  # Each of the first four arguments has one register of each kind.
  windowsWays(bits, kind): >-
    [] if bits > 64 else
    inFloatRegister(sublist(floatArgumentRegisters(bits), 0, 4), bits, kind, 0) + inIntegerRegisters(bits) + onStack(8)
  replace argumentWays(bits, kind, earlier): >-
    onStack(4, 16 if bits == 128 else 4) if not 64bit-mode else windowsWays(bits, kind) if isWindows64 else systemVWays(bits, kind)
  replace resultWays(bits, kind): usualResultWays(bits, kind) + (inMemory if 64bit-mode and not isWindows64 else [])
  replace reservedStackBytes: 32 if isWindows64 else 0

  replace longDoubleBits: >-
    64 if environment == "msvc" or environment == "android" and not 64bit-mode else 128 if environment == "android" else 80
  replace isLibraryFloat(i): type(i) in [s32, s64, s128] or type(i) == s80 and hasX87
  routinesOfIntegers: "[G_MEMCPY, G_MEMMOVE, G_MEMSET, G_SDIV, G_UDIV, G_SREM, G_UREM, G_GLOBAL_VALUE]"
  stackEffects: >-
    [implicitDef(stackPointer), implicit-def $eflags, implicit-def $ssp, implicitUse(stackPointer), implicit $ssp]

opcodes:
  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - libcall()

  G_DYN_STACKALLOC:
    - expand(allocateWithProbes)

intrinsics:
  llvm.frameaddress:
    - expandFor(frameAddress, p0)
  llvm.returnaddress:
    - expandFor(returnAddress, p0)

expansions:
  replace beginCall(stackBytes): |
    needsPlatform
    if 64bit-mode and not (hasSse or soft-float or not (sse or x87)) and not opcode in routinesOfIntegers:
      refuse "without SSE 2, floats have a convention only under `soft-float`"
    elif not 64bit-mode and (isPositionIndependent or not isElf or moduleFlag("NumRegisterParameters") != ""):
      refuse "in 32-bit code, only calls on the stack to the fixed addresses of ELF are described"
    ("ADJCALLSTACKDOWN" + bits(p0)) stackBytes, 0, 0, stackEffects

  replace finishCall(symbol, registers, stackBytes): |
    let operands = ["csr_win64" if isWindows64 else "csr_64", implicit $rsp, implicit $ssp, registers]
    if not 64bit-mode:
      CALLpcrel32 symbol, "csr_32", implicit $esp, implicit $ssp, registers
    elif codeModel == "large" and (retpoline-indirect-calls or lvi-cfi):
      refuse "an indirect call must go through a thunk on this chip"
    elif codeModel == "large":
      CALL64r inGr64(farAddress(symbol, false)), operands
    else:
      CALL64pcrel32 symbol, operands
    ("ADJCALLSTACKUP" + bits(p0)) stackBytes, 0, stackEffects

  # A half that was an argument is still in an SSE register. After a `G_ANYEXT`, LLVM would spill it wrongly.
  replace boxedFloat(%x): |
    return %x if bits(%x) >= 32 or definedBy(%x) == COPY else zext(%x, s32)

  # The pseudo-instruction touches each page and gives the new top. An alignment counts towards its size.
  allocateWithProbes: |
    if os == "windows" and not hasAttribute("no-stack-arg-probe") or bits(p0) == 32 and attribute("probe-stack") == "inline-asm":
      return allocateInLoop(number(attribute("stack-probe-size")) if hasAttribute("stack-probe-size") else 4096)
    elif attribute("probe-stack") != "inline-asm":
      decline
    %top = loweredStackPointer
    %size = G_SUB G_PTRTOINT:s64(COPY:p0($rsp)), G_PTRTOINT:s64(%top)
    beginCall(0)
    %top:p0@gr64 = PROBED_ALLOCA_64 inGr64(%size), implicit-def $rax, implicit-def $rsp, implicit-def $eflags, implicit $rsp
    $rsp = COPY %top
    ADJCALLSTACKUP64 0, 0, stackEffects
    return %top

  # A frame pointer points to the caller's, and the return address follows.
  frameAddress: |
    %dst = * depth
    =>
    needsPlatform
    if os == "windows":
      refuse "on Windows a frame pointer does not lead to the caller's"
    setHeader("frameInfo.isFrameAddressTaken", true)
    %dst = COPY $rbp if bits(p0) == 64 else $ebp
    for step in range(0, depth):
      %dst = loadField(%dst, 0, p0)

  returnAddress: |
    setHeader("frameInfo.isReturnAddressTaken", true)
    return loadField(frameAddress, registerBits / 8, p0)
