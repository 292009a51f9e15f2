# The calling convention, variable arguments, the stack, and addresses.
define:
  integerSlotBits(bits): 32 if bits <= 32 else 64
  integerArgumentRegisters(bits): >-
    [$w0, $w1, $w2, $w3, $w4, $w5, $w6, $w7] if bits == 32 else [$x0, $x1, $x2, $x3, $x4, $x5, $x6, $x7]
  integerResultRegisters(bits): sublist(integerArgumentRegisters(bits), 0, 2)
  floatArgumentRegisters(bits): >-
    [$h0, $h1, $h2] if bits == 16 else [$s0, $s1, $s2] if bits == 32 else [$d0, $d1, $d2] if bits == 64 else
    [$q0, $q1, $q2]
  floatResultRegisters(bits): floatArgumentRegisters(bits)
  longDoubleBits: 64 if isDarwin or isWindows else 128
  tailCallReturn: '"RET_ReallyLR"'

  preservedRegisters: '"csr_darwin_aarch64_aapcs" if isDarwin else "csr_aarch64_aapcs"'
  isDefinedHere(name): not (hook("isQualified", name, "external") or hook("isQualified", name, "declare"))
    and hook("linkage", name) == "external"
  isNearby(name): not (hook("isQualified", name, "thread_local") or hook("linkage", name) == "extern_weak")
    and (hook("isLocalSymbol", name) or isDarwin and (option("relocation-model") == "static" or isDefinedHere(name)))
  variableArgumentListBytes: 8 if isDarwin or isWindows else 32

opcodes:
  G_FRAME_INDEX, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR, G_BRINDIRECT, G_VASTART, G_PTRAUTH_GLOBAL_VALUE:
    - legalFor(p0)
  G_BRJT:
    - legalFor([p0, s64])
    - clampScalar(1, s64, s64)
  G_GLOBAL_VALUE:
    - expandFor(pageAndOffset, p0)
  G_VAARG:
    - lowerIf(not isVector(0))
  G_DYN_STACKALLOC:
    - expand(allocateWithProbes)

intrinsics:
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

  # Selection knows the other ways to an address: through the GOT, for a thread, and in the other code models.
  pageAndOffset: |
    %dst = G_GLOBAL_VALUE symbol
    =>
    let name = hook("spelling", symbol)
    if not matches(name, "@*") or option("code-model") != "small" or not isNearby(fields(name, " ")[0]):
      keep
    %page:p0@gpr64 = ADRP "target-flags(aarch64-page) " + name
    %dst = G_ADD_LOW %page, "target-flags(aarch64-pageoff, aarch64-nc) " + name

  allocateWithProbes: |
    %dst = G_DYN_STACKALLOC %size, align
    =>
    if attribute("probe-stack") != "inline-asm":
      decline
    %top = G_SUB G_PTRTOINT:s64(COPY:p0($sp)), zext(%size, s64)
    %dst = hook("inClass", G_INTTOPTR:p0(G_AND(%top, -max(align, 1))), "gpr64common")
    PROBED_STACKALLOC_DYN %dst, implicit-def $sp, implicit-def $nzcv, implicit $sp
