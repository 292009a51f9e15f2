# The System V calling convention, and addresses.
define:
  integerSlotBits(bits): 32 if bits <= 32 else 64
  integerArgumentRegisters(bits): "[$edi, $esi, $edx, $ecx, $r8d, $r9d] if bits == 32 else [$rdi, $rsi, $rdx, $rcx, $r8, $r9]"
  integerResultRegisters(bits): "[$eax, $edx] if bits == 32 else [$rax, $rdx]"
  floatArgumentRegisters(bits): "[] if bits == 80 else [$xmm0, $xmm1, $xmm2]"
  floatResultRegisters(bits): "[$fp0] if bits == 80 else [$xmm0]"
  stackArgumentBytes(bits, kind): 16 if kind == "float" and bits == 80 else 0
  longDoubleBits: 80
  stackEffects: "[implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp]"

opcodes:
  G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL:
    - legalFor(p0)

  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - libcall()

  G_BRINDIRECT, G_BRJT, G_JUMP_TABLE, G_BLOCK_ADDR, G_VASTART, G_VAARG:
    - unsupported("LLVM's instruction selector for x86 has nothing that this could become")

expansions:
  beginCall(stackBytes): |
    if triple("*-windows*"):
      refuse "only the System V calling convention is described"
    ADJCALLSTACKDOWN64 stackBytes, 0, 0, stackEffects

  finishCall(symbol, registers, stackBytes): |
    CALL64pcrel32 symbol, "csr_64", implicit $rsp, implicit $ssp, registers
    ADJCALLSTACKUP64 stackBytes, 0, stackEffects
