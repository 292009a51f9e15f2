# What calls and the target's own instructions do, for `gisel run` and `gisel verify`. The legalizer does not read this.
define:
  replace registerLayouts: >-
    [["rax", "rax", 0, 64], ["eax", "rax", 0, 32], ["ax", "rax", 0, 16], ["al", "rax", 0, 8], ["ah", "rax", 8, 8],
     ["rbx", "rbx", 0, 64], ["ebx", "rbx", 0, 32], ["bx", "rbx", 0, 16], ["bl", "rbx", 0, 8], ["bh", "rbx", 8, 8],
     ["rcx", "rcx", 0, 64], ["ecx", "rcx", 0, 32], ["cx", "rcx", 0, 16], ["cl", "rcx", 0, 8], ["ch", "rcx", 8, 8],
     ["rdx", "rdx", 0, 64], ["edx", "rdx", 0, 32], ["dx", "rdx", 0, 16], ["dl", "rdx", 0, 8], ["dh", "rdx", 8, 8],
     ["rsi", "rsi", 0, 64], ["esi", "rsi", 0, 32], ["si", "rsi", 0, 16], ["sil", "rsi", 0, 8],
     ["rdi", "rdi", 0, 64], ["edi", "rdi", 0, 32], ["di", "rdi", 0, 16], ["dil", "rdi", 0, 8],
     ["rbp", "rbp", 0, 64], ["ebp", "rbp", 0, 32], ["bp", "rbp", 0, 16], ["bpl", "rbp", 0, 8],
     ["rsp", "rsp", 0, 64], ["esp", "rsp", 0, 32], ["sp", "rsp", 0, 16], ["spl", "rsp", 0, 8],
     ["r#", "r#", 0, 64], ["r#d", "r#", 0, 32], ["r#w", "r#", 0, 16], ["r#b", "r#", 0, 8],
     ["zmm#", "zmm#", 0, 512], ["ymm#", "zmm#", 0, 256], ["xmm#", "zmm#", 0, 128]]
  replace keptRegisters: >-
    ["rsp", "ssp", "rbx", "rbp", "r12", "r13", "r14", "r15", "mxcsr", "fpcw"]
    + (["rsi", "rdi"] if isWindows64 or not 64bit-mode else [])
  replace calleeWordRegisters: >-
    [] if not 64bit-mode else [[$rcx, $ecx, $cx, $cl], [$rdx, $edx, $dx, $dl], [$r8, $r8d], [$r9, $r9d]] if isWindows64 else
    [[$rdi, $edi, $di, $dil], [$rsi, $esi, $si, $sil], [$rdx, $edx, $dx, $dl], [$rcx, $ecx, $cx, $cl],
     [$r8, $r8d, $r8w, $r8b], [$r9, $r9d, $r9w, $r9b]]
  replace calleeWordResults: "[[$rax, $eax, $ax, $al], [$rdx, $edx]]"
  replace calleeFloatRegisters(bits): >-
    [[$xmm0], [$xmm1], [$xmm2]] if bits == 80 or (hasSse if 64bit-mode or bits == 16 else hasX87 and bits <= 64) else []
  replace calleeFloatRegister(bits, position, floats, words): >-
    [] if not 64bit-mode or not hasSse else calleeFloatRegisters(bits)[position if isWindows64 else floats]
  replace calleeFloatsTakeWords: isWindows64
  replace calleeOwnStackBytes: 32 if isWindows64 else 0
  replace calleeWidestInWords: 64 if isWindows64 else 128
  replace calleeFirstWordMultiple(bits): 4 if bits == 128 and not 64bit-mode else 1
  replace calleeFloatResult(bits): "[$fp0] if bits == 80 or bits != 16 and not 64bit-mode else [$xmm0]"
  replace calleeStackBytes(bits): 16 if bits == 80 and 64bit-mode else 0
  replace calleeTakesHalfAsInteger(otherBits): isApple and otherBits <= 64
  replace calleePacksPair(bits): bits == 32
  replace calleeKeeps(mask, name): mask == ("csr_win64" if isWindows64 else "csr_64" if 64bit-mode else "csr_32")
  spellingOf(operand): '"" if isRegister(operand) else spelling(operand)'
  # Whether the four operands after a base name no index, and this segment.
  hasNoIndex(rest, segment = "$noreg"): spellingOf(rest[1]) == "$noreg" and spellingOf(rest[3]) == segment
  isPlainAccess(base, rest, value): >-
    isRegister(base) and hasNoIndex(rest) and spellingOf(rest[2]) == "0" and isRegister(value)
    and matches(instructionName, "*" + bits(value) + "*")

meanings:
  ADDSSrr, ADDSDrr, ADD_Fp80: meansArithmetic(G_STRICT_FADD)
  SUBSSrr, SUBSDrr, SUB_Fp80: meansArithmetic(G_STRICT_FSUB)
  MULSSrr, MULSDrr, MUL_Fp80: meansArithmetic(G_STRICT_FMUL)
  DIVSSrr, DIVSDrr, DIV_Fp80: meansArithmetic(G_STRICT_FDIV)
  CALL64pcrel32, CALLpcrel32: meansCall
  ADJCALLSTACKDOWN32, ADJCALLSTACKDOWN64: meansCallStart
  ADJCALLSTACKUP32, ADJCALLSTACKUP64: meansCallEnd
  LEA64r: meansNearAddress
  MOV64ri: meansFarAddress
  MOV64rm: meansLoadOfAddress
  G_GLOBAL_VALUE: meansGlobalAddress
  TLS_addr64: meansThreadAddressCall
  llvm.threadlocal.address: passOperandOn
  JMP64r, JMP64r_NT: meansIndirectJump
  PROBED_ALLOCA_64: meansProbedAllocation
  G_VASTART: startVariableArguments
  G_VAARG: takeVariableArgument
  llvm.va_copy: copyVariableArguments(8 if callingConvention == "win64cc" else 24)
  XCHG*rm: meansLockedExchange(G_ATOMICRMW_XCHG)
  LXADD*: meansLockedExchange(G_ATOMICRMW_ADD)
  LOCK_AND*mr: meansLockedLogic(G_ATOMICRMW_AND)
  LOCK_OR*mr: meansLockedLogic(G_ATOMICRMW_OR)
  LOCK_XOR*mr: meansLockedLogic(G_ATOMICRMW_XOR)
  LCMPXCHG8, LCMPXCHG16, LCMPXCHG32, LCMPXCHG64: meansLockedCompareAndExchange
  G_FENCE: meansFence
  MFENCE: meansBarrier(7)
  MEMBARRIER: meansBarrier(6)
  MOVAPSrr, VMOVAPSrr: meansMove
  CHS_Fp80: meansNegation
  LD_Fp32m64, LD_Fp32m80, LD_Fp64m80: meansLoadToX87
  ST_Fp64m32, ST_Fp80m32, ST_Fp80m64: meansStoreFromX87
  G_FILD: meansLoadOfInteger
  G_FIST: meansStoreAsInteger

expansions:
  # The global offset table counts as lying at 0, so that an offset from it is an address.
  meansNearAddress: |
    %dst = * base, rest...
    =>
    if spellingOf(base) != "$rip" or not hasNoIndex(rest):
      decline
    let name = spellingOf(rest[2])
    %dst = const(type(0), 0) if name == "&_GLOBAL_OFFSET_TABLE_" else addressOfSymbol(name)

  meansFarAddress: |
    %dst = * symbol
    =>
    if symbolUnder("x86-got", symbol) != "":
      return tableEntryFor(symbolUnder("x86-got", symbol), p0)
    %dst = addressOfSymbol(spellingOf(symbol) if symbolUnder("x86-gotoff", symbol) == "" else symbolUnder("x86-gotoff", symbol))

  meansLoadOfAddress: |
    %dst = * base, rest...
    =>
    if spellingOf(base) == "$noreg" and hasNoIndex(rest, "$fs") and spellingOf(rest[2]) == "0":
      return meansThreadPointer
    elif spellingOf(base) != "$rip" or not hasNoIndex(rest):
      decline
    elif symbolUnder("x86-gottpoff", rest[2]) != "":
      return cast(offsetOfThreadVariable(symbolUnder("x86-gottpoff", rest[2]), G_GLOBAL_VALUE:p0("%thread")), type(0))
    let name = symbolUnder("x86-gotpcrel", rest[2]) + symbolUnder("x86-gotpcrel-norelax", rest[2])
    if not isPlainSymbol(name):
      decline
    %dst = addressOfSymbol(name)

  meansThreadAddressCall: |
    * _, _, _, symbol, _...
    =>
    %address = offsetOfThreadVariable(symbolUnder("x86-tlsgd", symbol), const(s64, 0))
    overwriteRegisters
    giveRegister([$rax], %address, false)

  meansProbedAllocation: |
    %top = * %size, _...
    =>
    %top = cast(G_SUB(cast(COPY:p0($rsp), s64), %size), type(0))
    probeDownTo(%top)
    copyTo($rsp, %top)

  # Every locked instruction is sequentially consistent.
  lockedAccess(operation, %address, values): |
    let t = type(values[0])
    %old:t = (operation) %address, values :: access("load store seq_cst", t, bits(t) / 8, 0)
    return %old

  meansLockedExchange(operation): |
    %old = * %value, base, rest...
    =>
    if not isPlainAccess(base, rest, %value):
      decline
    %old = lockedAccess(operation, base, [%value])

  meansLockedLogic(operation): |
    * base, rest...
    =>
    if not isPlainAccess(base, rest, rest[4]):
      decline
    lockedAccess(operation, base, [rest[4]])

  meansLockedCompareAndExchange: |
    * base, rest...
    =>
    if not isPlainAccess(base, rest, rest[4]):
      decline
    let accumulator = [[$al, $ax, $eax, $rax][log2(bits(rest[4]) / 8)]]
    %old = lockedAccess(G_ATOMIC_CMPXCHG, base, [takeRegister(accumulator, type(rest[4])), rest[4]])
    giveRegister(accumulator, %old, false)

  # The hardware acquires and releases (6) by itself, and within one thread (0) there is nothing more to do.
  meansFence: |
    * order, scope
    =>
    meansBarrier(7 if order == 7 and scope != 0 else 6)

  meansBarrier(order): |
    G_FENCE order, 1

  meansMove: |
    %dst = * %x
    =>
    %dst = cast(%x, type(0))

  meansNegation: |
    %dst = * %x, _...
    =>
    %dst = G_FNEG %x

  # The rules use these two only on an object of the frame.
  meansLoadToX87: |
    %dst = * object, _...
    =>
    %narrow:memType = G_LOAD G_FRAME_INDEX:p0(object) :: mem
    %dst = G_FPEXT %narrow

  meansStoreFromX87: |
    * object, _, _, _, _, %x, _...
    =>
    G_STORE G_FPTRUNC:(memType)(%x), G_FRAME_INDEX:p0(object) :: mem

  meansLoadOfInteger: |
    %dst = * %address
    =>
    %integer:memType = G_LOAD %address :: mem
    %dst = G_SITOFP %integer

  meansStoreAsInteger: |
    * %x, %address
    =>
    G_STORE G_FPTOSI:(memType)(%x), %address :: mem
