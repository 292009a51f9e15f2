# The addresses of globals, and of each thread's variables.
define:
  isDefinedHere(name): not (isQualified(name, "external") or isQualified(name, "declare"))
    and linkage(name) == "external"
  isNearby(name): not (isThreadLocal(name) or linkage(name) == "extern_weak" or isQualified(name, "sanitize_memtag"))
    and (isLocalSymbol(name) or isDarwin and (option("relocation-model") == "static" or isDefinedHere(name)))

opcodes:
  G_FRAME_INDEX, G_JUMP_TABLE, G_BLOCK_ADDR, G_BRINDIRECT, G_PTRAUTH_GLOBAL_VALUE:
    - legalFor(p0)
  G_CONSTANT_POOL:
    - unsupported("selection fills the pool itself, and takes no address of it")
  G_BRJT:
    - legalFor([p0, s64])
    - clampScalar(1, s64, s64)
  G_GLOBAL_VALUE:
    - expandIf(needsPlatform and type(0) == p0, globalAddress)

intrinsics:
  llvm.threadlocal.address:
    - expand(passOperandOn)

expansions:
  # Selection knows the other ways to an address: through the GOT, in the other code models, and to a thread's variable
  # on Darwin.
  globalAddress: |
    %dst = G_GLOBAL_VALUE symbol
    =>
    let name = spelling(symbol)
    if not matches(name, "@*"):
      keep
    elif ilp32:
      return shortGlobalAddress(name)
    elif isThreadLocal(name) and emulatesThreadStorage:
      return emulatedThreadAddress(name)
    let isDirect = codeModel == "small" and isNearby(name)
    if not isPlainSymbol(name) and (tagged-globals or not isDirect):
      return addOffsetToSymbol(name)
    elif isDirect:
      return pageAndOffset(name)
    elif isDarwin or not isThreadLocal(name):
      keep
    %dst = windowsThreadAddress(name) if isWindows else threadAddress(name)

  pageAndOffset(name): |
    let isTagged = tagged-globals and not (isQualified(name, "define") or isQualified(name, "declare"))
    %page:p0@gpr64 = ADRP "target-flags(aarch64-page" + (", aarch64-nc, aarch64-tagged) " if isTagged else ") ") + name
    if isTagged:
      ; The tag is the top of the distance from here, which 2^32 keeps from borrowing.
      %page:p0@gpr64 = MOVKXi %page, "target-flags(aarch64-g3, aarch64-prel) " + name + " + 4294967296", 48
    return G_ADD_LOW(%page, "target-flags(aarch64-pageoff, aarch64-nc" + (", aarch64-tagged) " if isTagged else ") ") + name)

  # The model must be the one that LLVM picks, since its printer picks the relocations. A signed GOT has only one.
  threadAddress(name): |
    let entry = "target-flags(aarch64-tls) " + name
    %thread:p0@gpr64common = MOVbaseTLS []
    if number(moduleFlag("ptrauth-elf-got")) != 0:
      %offset = offsetByDescriptor(TLSDESC_AUTH_CALLSEQ, entry, $x16)
    elif isQualified(name, "thread_local(localexec)") or not isSharedLibrary and isLocalSymbol(name):
      return withinBlock(%thread, name)
    elif isQualified(name, "thread_local(initialexec)") or not isSharedLibrary:
      %offset:s64@gpr64common = LOADgot entry
    else:
      %offset = offsetByDescriptor(TLSDESC_CALLSEQ, entry, $x1)
    return G_PTR_ADD(%thread, %offset)

  offsetByDescriptor(sequence, entry, scratch): |
    beginCall(0)
    (sequence) entry, implicit-def $nzcv, implicit-def $lr, implicit-def $x0, implicitDef(scratch)
    ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp
    return COPY:s64($x0)

  withinBlock(%block, name): |
    %high:p0@gpr64sp = ADDXri %block, "target-flags(aarch64-hi12, aarch64-tls) " + name, 0
    %address:p0@gpr64sp = ADDXri %high, "target-flags(aarch64-pageoff, aarch64-nc, aarch64-tls) " + name, 0
    return %address

  # $x18 points to the thread's environment, which at 88 has an array of blocks, one for each module.
  windowsThreadAddress(name): |
    %page:p0@gpr64common = ADRP "target-flags(aarch64-page) &_tls_index"
    %index:s32@gpr32 = LDRWui %page, "target-flags(aarch64-pageoff, aarch64-nc) &_tls_index" :: access("load", s32, 4, 0)
    %entry = G_PTR_ADD loadField(COPY:p0($x18), 88, p0), G_SHL(zext(%index, s64), 3)
    return withinBlock(inClass(loadField(%entry, 0, p0), "gpr64sp"), name)
