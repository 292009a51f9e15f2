# The calling convention, variable arguments, the stack, and addresses.
define:
  integerSlotBits(bits): 32 if bits <= 32 else 64
  integerArgumentRegisters(bits): >-
    [$w0, $w1, $w2, $w3, $w4, $w5, $w6, $w7] if bits == 32 else [$x0, $x1, $x2, $x3, $x4, $x5, $x6, $x7]
  integerResultRegisters(bits): sublist(integerArgumentRegisters(bits), 0, 2)
  floatArgumentRegisters(bits): >-
    [$h0, $h1, $h2, $h3, $h4, $h5, $h6, $h7] if bits == 16 else [$s0, $s1, $s2, $s3, $s4, $s5, $s6, $s7] if bits == 32 else
    [$d0, $d1, $d2, $d3, $d4, $d5, $d6, $d7] if bits == 64 else [$q0, $q1, $q2, $q3, $q4, $q5, $q6, $q7]
  floatResultRegisters(bits): floatArgumentRegisters(bits)
  stackSlotBytes(bits): naturalAlignBytes(scalar(bits)) if isDarwin else roundUp(bits, 64) / 8
  stackArgumentAlignBytes(roomBytes): roomBytes
  alignsRegisterPairs: not isDarwin
  isPassedByReference(bits): bits > 128
  returnsInMemory: true
  resultAddressRegister: $x8
  longDoubleBits: 64 if isDarwin or isWindows else 128
  tailCallReturn: '"RET_ReallyLR"'

  preservedRegisters: '"csr_darwin_aarch64_aapcs" if isDarwin else "csr_aarch64_aapcs"'
  isDefinedHere(name): not (hook("isQualified", name, "external") or hook("isQualified", name, "declare"))
    and hook("linkage", name) == "external"
  isNearby(name): not (isThreadLocal(name) or hook("linkage", name) == "extern_weak")
    and (hook("isLocalSymbol", name) or isDarwin and (option("relocation-model") == "static" or isDefinedHere(name)))
  variableArgumentListBytes: 8 if isDarwin or isWindows else 32

opcodes:
  G_FRAME_INDEX, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR, G_BRINDIRECT, G_VASTART, G_PTRAUTH_GLOBAL_VALUE:
    - legalFor(p0)
  G_BRJT:
    - legalFor([p0, s64])
    - clampScalar(1, s64, s64)
  G_GLOBAL_VALUE:
    - expandFor(threadAddress, p0) when not (isDarwin or isWindows)
    - expandFor(pageAndOffset, p0)
  G_VAARG:
    - lowerIf(not isVector(0))
  G_DYN_STACKALLOC:
    - expand(allocateWithProbes)

intrinsics:
  llvm.threadlocal.address:
    - expand(passOperandOn)
  llvm.va_copy:
    - expand(copyVariableArguments(variableArgumentListBytes))
  llvm.get.dynamic.area.offset:
    - expand(const(type(0), 0))

expansions:
  beginCall(stackBytes): |
    ADJCALLSTACKDOWN stackBytes, 0, implicit-def $sp, implicit $sp

  # The routines that copy and fill memory hand back their first argument, so it stays in $x0.
  finishCall(symbol, registers, stackBytes): |
    let keepsFirst = opcode in [G_MEMCPY, G_MEMMOVE, G_MEMSET]
    BL symbol, preservedRegisters + ("_thisreturn" if keepsFirst else ""), implicit-def $lr, implicit $sp, registers
    ADJCALLSTACKUP stackBytes, 0, implicit-def $sp, implicit $sp

  finishTailCall(symbol, registers): |
    TCRETURNdi symbol, 0, preservedRegisters, implicit $sp, registers

  # Selection has this only for Darwin. The model must be the one that LLVM picks, since its printer picks the relocations.
  threadAddress: |
    %dst = G_GLOBAL_VALUE symbol
    =>
    let name = hook("spelling", symbol)
    if not isPlainSymbol(name) or not isThreadLocal(name):
      decline
    let entry = "target-flags(aarch64-tls) " + name
    %thread:p0@gpr64common = MOVbaseTLS []
    if hook("isQualified", name, "thread_local(localexec)") or not isSharedLibrary and hook("isLocalSymbol", name):
      %high:p0@gpr64sp = ADDXri %thread, "target-flags(aarch64-hi12, aarch64-tls) " + name, 0
      %dst:p0@gpr64sp = ADDXri %high, "target-flags(aarch64-pageoff, aarch64-nc, aarch64-tls) " + name, 0
      return %dst
    elif hook("isQualified", name, "thread_local(initialexec)") or not isSharedLibrary:
      %offset:s64@gpr64common = LOADgot entry
    else:
      beginCall(0)
      TLSDESC_CALLSEQ entry, implicit-def $nzcv, implicit-def $lr, implicit-def $x0, implicit-def $x1
      ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp
      %offset:s64 = COPY $x0
    %dst = G_PTR_ADD %thread, %offset

  # Selection knows the other ways to an address: through the GOT, and in the other code models.
  pageAndOffset: |
    %dst = G_GLOBAL_VALUE symbol
    =>
    let name = hook("spelling", symbol)
    if not matches(name, "@*") or codeModel != "small" or not isNearby(name):
      keep
    let isTagged = tagged-globals and not (hook("isQualified", name, "define") or hook("isQualified", name, "declare"))
    %page:p0@gpr64 = ADRP "target-flags(aarch64-page" + (", aarch64-nc, aarch64-tagged) " if isTagged else ") ") + name
    if isTagged:
      ; The tag is the top of the distance from here, which 2^32 keeps from borrowing.
      %page:p0@gpr64 = MOVKXi %page, "target-flags(aarch64-g3, aarch64-prel) " + name + " + 4294967296", 48
    %dst = G_ADD_LOW %page, "target-flags(aarch64-pageoff, aarch64-nc" + (", aarch64-tagged) " if isTagged else ") ") + name

  allocateWithProbes: |
    %dst = G_DYN_STACKALLOC %size, align
    =>
    if attribute("probe-stack") != "inline-asm":
      decline
    %top = G_SUB G_PTRTOINT:s64(COPY:p0($sp)), zext(%size, s64)
    %dst = hook("inClass", G_INTTOPTR:p0(G_AND(%top, -max(align, 1))), "gpr64common")
    PROBED_STACKALLOC_DYN %dst, implicit-def $sp, implicit-def $nzcv, implicit $sp
