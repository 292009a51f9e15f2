# The System V calling convention.
define:
  replace integerSlotBits(bits): 32 if bits <= 32 else 64
  replace integerArgumentRegisters(bits): "[$edi, $esi, $edx, $ecx, $r8d, $r9d] if bits == 32 else [$rdi, $rsi, $rdx, $rcx, $r8, $r9]"
  replace integerResultRegisters(bits): "[$eax, $edx] if bits == 32 else [$rax, $rdx]"
  replace floatArgumentRegisters(bits):
    "[] if bits == 80 or not passesInSse(bits) else [$xmm0, $xmm1, $xmm2, $xmm3, $xmm4, $xmm5, $xmm6, $xmm7]"
  replace floatResultRegisters(bits): "[$fp0] if bits == 80 else [$xmm0, $xmm1] if passesInSse(bits) else []"
  # Apple's routines for halves are older than their place in the ABI, but for those of the widest formats.
  passesInSse(bits): hasSse and (bits != 16 or not isApple or max(bits(0), bits(1)) > 64)
  replace packsFloatPair(bits): bits == 32
  # No instruction moves 16 bits between an SSE register and an integer register.
  replace floatSlotBits(bits): max(bits, 32)
  replace stackArgumentBytes(bits, kind): 16 if kind == "float" and bits == 80 else roundUp(bits, 64) / 8 if bits > 128 else 0
  replace stackSlotBytes(bits): roundUp(bits, 64) / 8
  replace stackArgumentAlignBytes(roomBytes): 16 if roomBytes == 16 else 1
  replace returnsInMemory: true
  replace longDoubleBits: 128 if environment == "android" else 80
  replace isLibraryFloat(i): type(i) in [s32, s64, s128] or type(i) == s80 and hasX87
  routinesOfIntegers: "[G_MEMCPY, G_MEMMOVE, G_MEMSET, G_SDIV, G_UDIV, G_SREM, G_UREM, G_GLOBAL_VALUE]"
  stackEffects: "[implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp]"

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
    if not (hasSse or soft-float or not (sse or x87)) and not opcode in routinesOfIntegers:
      refuse "without SSE 2, floats have a convention only under `soft-float`"
    ADJCALLSTACKDOWN64 stackBytes, 0, 0, stackEffects

  replace finishCall(symbol, registers, stackBytes): |
    let operands = ["csr_64", implicit $rsp, implicit $ssp, registers]
    if codeModel == "large" and (retpoline-indirect-calls or lvi-cfi):
      refuse "an indirect call must go through a thunk on this chip"
    elif codeModel == "large":
      CALL64r inGr64(farAddress(symbol, false)), operands
    else:
      CALL64pcrel32 symbol, operands
    ADJCALLSTACKUP64 stackBytes, 0, stackEffects

  # A half that was an argument is still in an SSE register. After a `G_ANYEXT`, LLVM would spill it wrongly.
  replace boxedFloat(%x): |
    return %x if bits(%x) >= 32 or definedBy(%x) == COPY else zext(%x, s32)

  # The pseudo-instruction touches each page and gives the new top. An alignment counts towards its size.
  allocateWithProbes: |
    if attribute("probe-stack") != "inline-asm":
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
    setHeader("frameInfo.isFrameAddressTaken", true)
    %dst = COPY $rbp
    for step in range(0, depth):
      %dst = loadField(%dst, 0, p0)

  returnAddress: |
    setHeader("frameInfo.isReturnAddressTaken", true)
    return loadField(frameAddress, 8, p0)
