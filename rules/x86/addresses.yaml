# Addresses and indirect jumps. Selection has only the small code model's local symbols, so the rest become instructions
# here.
define:
  isElf: objectFormat == "elf"
  isLargeVariable(name): qualifier(name, "code_model") == "large" or qualifier(name, "code_model") == ""
    and anyOf([".ldata", ".lbss", ".lrodata"], matches(qualifier(name, "section") + ".", it + ".*"))
  isFunction(name): isQualified(name, "define") or isQualified(name, "declare")
  # Mach-O lets no other image replace a definition, unless that is weak.
  isOwnDefinition(name): linkage(name) == "external"
    and not (isQualified(name, "external") or isQualified(name, "declare"))
  inGr64(x): inClass(x, "gr64")
  inWordClass(x): inClass(x, "gr" + registerBits)
  # The five operands that name a place in memory.
  addressAt(base, displacement = 0): "[base, 1, $noreg, displacement, $noreg]"
  # LLVM wants every register that `TLS_addr64` changes to be listed.
  threadCallEffects: >-
    [implicit-def $rax, implicit-def $rcx, implicit-def $rdx, implicit-def $rsi, implicit-def $rdi, implicit-def $r8,
     implicit-def $r9, implicit-def $r10, implicit-def $r11, implicit-def $fp0, implicit-def $fp1, implicit-def $fp2,
     implicit-def $fp3, implicit-def $fp4, implicit-def $fp5, implicit-def $fp6, implicit-def $fp7, implicit-def $st0,
     implicit-def $st1, implicit-def $st2, implicit-def $st3, implicit-def $st4, implicit-def $st5, implicit-def $st6,
     implicit-def $st7, implicit-def $mm0, implicit-def $mm1, implicit-def $mm2, implicit-def $mm3, implicit-def $mm4,
     implicit-def $mm5, implicit-def $mm6, implicit-def $mm7, implicit-def $xmm0, implicit-def $xmm1, implicit-def $xmm2,
     implicit-def $xmm3, implicit-def $xmm4, implicit-def $xmm5, implicit-def $xmm6, implicit-def $xmm7,
     implicit-def $xmm8, implicit-def $xmm9, implicit-def $xmm10, implicit-def $xmm11, implicit-def $xmm12,
     implicit-def $xmm13, implicit-def $xmm14, implicit-def $xmm15, implicit-def $eflags, implicit-def $df]

opcodes:
  G_GLOBAL_VALUE, G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR:
    - expandFor(shortAddress, p0) when bits(p0) == 32
  G_GLOBAL_VALUE:
    - expandFor(globalAddress, p0)
  G_CONSTANT_POOL, G_JUMP_TABLE, G_BLOCK_ADDR:
    - expandFor(addressBesideCode, p0)
  G_FRAME_INDEX, G_GLOBAL_VALUE, G_CONSTANT_POOL:
    - legalFor(p0)

  G_BRINDIRECT:
    - expandFor(jumpToRegister, p0)
  G_BRJT:
    - expandIf(type(0) == p0, jumpToCase)
    - lowerIf(type(0) == p0)

intrinsics:
  llvm.threadlocal.address:
    - expand(passOperandOn)

expansions:
  # An address of 32 bits is an immediate, unless the code must run anywhere.
  shortAddress: |
    %dst = * symbol
    =>
    let name = spelling(symbol)
    let isGlobal = opcode == G_GLOBAL_VALUE and matches(name, "@*")
    if isGlobal and isThreadLocal(name) and emulatesThreadStorage:
      return emulatedThreadAddress(name)
    elif isGlobal and isThreadLocal(name):
      refuse "a thread's variable cannot be reached with pointers of 32 bits"
    elif isGlobal and not isPlainSymbol(name):
      return addOffsetToSymbol(name)
    elif x32 and isGlobal and isLocalSymbol(name):
      keep
    elif isPositionIndependent or not isElf:
      refuse "with pointers of 32 bits, only the fixed addresses of ELF are known"
    elif opcode in [G_GLOBAL_VALUE, G_CONSTANT_POOL] and not x32:
      keep
    %dst:p0@gr32 = MOV32ri symbol

  addressBesideCode: |
    %dst = * symbol
    =>
    needsPlatform
    if codeModel == "large":
      return farAddress(spelling(symbol), true)
    elif codeModel == "small" and opcode == G_CONSTANT_POOL:
      decline
    %dst = nearAddress(symbol)

  # Under the medium model any variable may be one of the large ones, which lie far away.
  globalAddress: |
    %dst = G_GLOBAL_VALUE symbol
    =>
    let name = spelling(symbol)
    if not matches(name, "@*"):
      decline
    elif isThreadLocal(name) and emulatesThreadStorage:
      return emulatedThreadAddress(name)
    elif not isPlainSymbol(name):
      return addOffsetToSymbol(name)
    elif isWindows64 and (isThreadLocal(name) or not isLocalSymbol(name)):
      refuse "on Windows only the symbols of the same image are known"
    let isLocal = (not isElf and isOwnDefinition(name) or isLocalSymbol(name)
      and not (isPositionIndependent and linkage(name) == "extern_weak"))
    if isThreadLocal(name):
      return threadAddress(name) if isElf else darwinThreadAddress(name)
    elif length(metadataOf(name, "absolute_symbol")) > 0:
      %dst:p0@gr64 = MOV64ri name
      return
    elif tagged-globals and not isFunction(name) and codeModel != "large":
      ; The tag does not fit in a displacement, so the linker must leave this load alone.
      return loadNear("target-flags(x86-gotpcrel-norelax) " + name, p0)
    elif codeModel == "large" or isElf and isLargeVariable(name) or codeModel == "medium" and isLocal:
      return farAddress(name, isLocal)
    elif not isLocal:
      return loadNear("target-flags(x86-gotpcrel) " + name, p0)
    elif codeModel == "small":
      decline
    %dst = nearAddress(name)

  nearAddress(symbol): |
    %address:p0@gr64 = LEA64r addressAt($rip, symbol)
    return %address

  loadNear(entry, entryType): |
    %value:entryType@gr64 = MOV64rm addressAt($rip, entry) :: access("dereferenceable invariant load", s64, 8, 0, "got")
    return %value

  # Position-independent code counts from the global offset table, which must itself be within 2 GB.
  farAddress(name, isLocal): |
    if not isPositionIndependent or not isElf:
      %address:p0@gr64 = MOV64ri name
      return %address
    %offset:p0@gr64 = MOV64ri ("target-flags(x86-gotoff) " if isLocal else "target-flags(x86-got) ") + name
    %table:s64@gr64 = LEA64r addressAt($rip, "&_GLOBAL_OFFSET_TABLE_")
    %address = G_PTR_ADD %offset, %table
    if not isLocal:
      %address:p0 = G_LOAD %address :: access("dereferenceable invariant load", p0, 8, 0, "got")
    return %address

  # The linker shortens these sequences where it knows more.
  threadAddress(name): |
    if isSharedLibrary:
      beginCall(0)
      TLS_addr64 addressAt($noreg, "target-flags(x86-tlsgd) " + name), "csr_64", threadCallEffects, implicit $rsp, implicit $ssp
      ADJCALLSTACKUP64 0, 0, stackEffects
      return COPY:p0($rax)
    %thread:p0@gr64 = MOV64rm $noreg, 1, $noreg, 0, $fs :: access("load", s64, 8, 257)
    return G_PTR_ADD(%thread, loadNear("target-flags(x86-gottpoff) " + name, s64))

  darwinThreadAddress(name): |
    beginCall(0)
    $rdi = COPY loadNear("target-flags(x86-tlvp) " + name, p0)
    CALL64m addressAt($rdi), "csr_64_tls_darwin", implicit $rsp, implicit $ssp, implicit-def $rax
    ADJCALLSTACKUP64 0, 0, stackEffects
    return COPY:p0($rax)

  jumpToRegister: |
    G_BRINDIRECT %target
    =>
    needsPlatform
    if retpoline-indirect-branches or lvi-cfi:
      refuse "an indirect jump must go through a thunk on this chip"
    ("JMP" + registerBits + "r") inWordClass(zext(cast(%target, addressInteger), word) if x32 else %target)

  # The cases do not start with `endbr64`.
  jumpToCase: |
    if number(moduleFlag("cf-protection-branch")) == 0:
      decline
    ("JMP" + registerBits + "r_NT") inWordClass(zext(cast(jumpTableTarget, s32), s64) if x32 else jumpTableTarget)
