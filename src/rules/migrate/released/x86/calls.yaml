# The System V calling convention.
define:
  integerSlotBits(bits): 32 if bits <= 32 else 64
  integerArgumentRegisters(bits): "[$edi, $esi, $edx, $ecx, $r8d, $r9d] if bits == 32 else [$rdi, $rsi, $rdx, $rcx, $r8, $r9]"
  integerResultRegisters(bits): "[$eax, $edx] if bits == 32 else [$rax, $rdx]"
  floatArgumentRegisters(bits): "[] if bits == 80 else [$xmm0, $xmm1, $xmm2, $xmm3, $xmm4, $xmm5, $xmm6, $xmm7]"
  floatResultRegisters(bits): "[$fp0] if bits == 80 else [$xmm0]"
  # No instruction moves 16 bits between an SSE register and an integer register.
  floatSlotBits(bits): max(bits, 32)
  stackArgumentBytes(bits, kind): 16 if kind == "float" and bits == 80 else roundUp(bits, 64) / 8 if bits > 128 else 0
  stackSlotBytes(bits): roundUp(bits, 64) / 8
  stackArgumentAlignBytes(roomBytes): 16 if roomBytes == 16 else 1
  returnsInMemory: true
  longDoubleBits: 80
  stackEffects: "[implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp]"

opcodes:
  G_MEMCPY, G_MEMMOVE, G_MEMSET:
    - libcall()

expansions:
  beginCall(stackBytes): |
    if triple("*-windows*"):
      refuse "only the System V calling convention is described"
    ADJCALLSTACKDOWN64 stackBytes, 0, 0, stackEffects

  finishCall(symbol, registers, stackBytes): |
    let operands = ["csr_64", implicit $rsp, implicit $ssp, registers]
    if codeModel == "large":
      CALL64r inGr64(farAddress(symbol, false)), operands
    else:
      CALL64pcrel32 symbol, operands
    ADJCALLSTACKUP64 stackBytes, 0, stackEffects

  # A half that was an argument is still in an SSE register. After a `G_ANYEXT`, LLVM would spill it wrongly.
  boxedFloat(%x): |
    return %x if bits(%x) >= 32 or definedBy(%x) == COPY else zext(%x, s32)
