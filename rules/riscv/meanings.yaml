# What calls and the target's own instructions do, for `gisel run` and `gisel verify`. The legalizer does not read this.
define:
  replace registerLayouts: >-
    [["x#", "x#", 0, registerBits], ["x#_w", "x#", 0, 32], ["x#_h", "x#", 0, 16], ["f#_q", "f#", 0, 128],
     ["f#_d", "f#", 0, 64], ["f#_f", "f#", 0, 32], ["f#_h", "f#", 0, 16]]
  replace keptRegisters: >-
    ["x2", "x3", "x4", "x8", "x9", "frm"]
    + ([] if e else ["x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27"])
  replace constantRegisters: '["x4"]'
  replace calleeWordRegisters: "[[$x10], [$x11], [$x12], [$x13], [$x14], [$x15], [$x16], [$x17]]"
  replace calleeFloatRegisters(bits): >-
    [] if bits > abiFloatBits else [[$f10_d, $f10_f, $f10_h], [$f11_d, $f11_f, $f11_h], [$f12_d, $f12_f, $f12_h]]
  replace calleeExtendsInt: true
  replace calleeKeeps(mask, name): >-
    mask == "csr_ilp32e_lp64e" or not isEmbeddedAbi and (mask == "csr_ilp32_lp64"
    or mask == "csr_ilp32f_lp64f" and abiFloatBits >= 32 or mask == "csr_ilp32d_lp64d" and abiFloatBits >= 64)

meanings:
  FADD_H, FADD_S, FADD_D: meansArithmetic(G_STRICT_FADD, [roundDynamically])
  FSUB_H, FSUB_S, FSUB_D: meansArithmetic(G_STRICT_FSUB, [roundDynamically])
  FMUL_H, FMUL_S, FMUL_D: meansArithmetic(G_STRICT_FMUL, [roundDynamically])
  FDIV_H, FDIV_S, FDIV_D: meansArithmetic(G_STRICT_FDIV, [roundDynamically])
  PseudoLLA: meansAddress
  G_GLOBAL_VALUE: meansGlobalAddress
  PseudoLA_TLS_GD: meansThreadOffset(false)
  PseudoLA_TLS_IE: meansThreadOffset(true)
  llvm.threadlocal.address: passOperandOn
  PROBED_STACKALLOC_DYN: meansProbedStackMove
  G_VASTART: startVariableArguments
  G_VAARG: nextVariableArgument
  llvm.va_copy: copyVariableArguments(registerBits / 8)
  G_LOAD, G_SEXTLOAD, G_ZEXTLOAD: meansOrderedLoad
  G_STORE: meansOrderedStore
  LB: meansRelaxedLoad(s8)
  LH: meansRelaxedLoad(s16)
  LW: meansRelaxedLoad(s32)
  LD: meansRelaxedLoad(s64)
  SB: meansRelaxedStore(s8)
  SH: meansRelaxedStore(s16)
  SW: meansRelaxedStore(s32)
  SD: meansRelaxedStore(s64)
  AMOSWAP_*: meansAtomicOperation(G_ATOMICRMW_XCHG)
  AMOADD_*: meansAtomicOperation(G_ATOMICRMW_ADD)
  AMOAND_*: meansAtomicOperation(G_ATOMICRMW_AND)
  AMOOR_*: meansAtomicOperation(G_ATOMICRMW_OR)
  AMOXOR_*: meansAtomicOperation(G_ATOMICRMW_XOR)
  AMOMIN_*: meansAtomicOperation(G_ATOMICRMW_MIN)
  AMOMAX_*: meansAtomicOperation(G_ATOMICRMW_MAX)
  AMOMINU_*: meansAtomicOperation(G_ATOMICRMW_UMIN)
  AMOMAXU_*: meansAtomicOperation(G_ATOMICRMW_UMAX)
  PseudoAtomicLoadNand32: meansNandLoop(s32)
  PseudoAtomicLoadNand64: meansNandLoop(s64)
  PseudoCALL: meansCall
  ADJCALLSTACKDOWN: meansCallStart
  ADJCALLSTACKUP: meansCallEnd
  G_SLLW: meansShiftOfLowWord(G_SHL)
  G_SRLW: meansShiftOfLowWord(G_LSHR)
  G_SRAW: meansShiftOfLowWord(G_ASHR)
  G_ROLW: meansShiftOfLowWord(G_ROTL)
  G_RORW: meansShiftOfLowWord(G_ROTR)
  G_DIVW: meansOnLowWords(G_SDIV)
  G_DIVUW: meansOnLowWords(G_UDIV)
  G_REMUW: meansOnLowWords(G_UREM)
  G_CLZW: meansOnLowWords(G_CTLZ)
  G_CTZW: meansOnLowWords(G_CTTZ)
  G_FCVT_W_RV64: meansConversionToWord(G_FPTOSI)
  G_FCVT_WU_RV64: meansConversionToWord(G_FPTOUI)
  G_FCLASS: meansClass
  G_READ_VLENB: meansVectorBytes
  G_VMSET_VL: meansMask(1)
  G_VMCLR_VL: meansMask(0)
  G_VMV_V_V_VL: meansVectorMove
  G_VSLIDEDOWN_VL: meansSlide(false)
  G_VSLIDEUP_VL: meansSlide(true)
  G_SPLAT_VECTOR_SPLIT_I64_VL: meansSplatOfHalves

expansions:
  meansAddress: |
    %dst = * symbol
    =>
    %dst = addressOfSymbol(spelling(symbol))

  # The entry for `__tls_get_addr` counts as the variable's distance from a place that only the routine knows.
  meansThreadOffset(isFromThreadPointer): |
    %dst = * symbol
    =>
    %base = COPY:p0($x4) if isFromThreadPointer else G_GLOBAL_VALUE:p0("%thread")
    %dst = cast(offsetOfThreadVariable(spelling(symbol), %base), type(0))

  # The ISA manual's mapping of ordered accesses. A fence acquires (4), releases (5) or is sequentially consistent (7).
  meansOrderedLoad: |
    %dst = * %address
    =>
    if not isAtomic or zalasr or ordering in ["unordered", "monotonic"]:
      decline
    if ordering == "seq_cst":
      G_FENCE 7, 1
    %dst = opcode %address :: access("load monotonic", memType, memBits / 8, 0)
    G_FENCE 4, 1

  meansOrderedStore: |
    * %value, %address
    =>
    if not isAtomic or zalasr or ordering in ["unordered", "monotonic"]:
      decline
    G_FENCE 5, 1
    G_STORE %value, %address :: access("store monotonic", memType, memBits / 8, 0)
    if ordering == "seq_cst" and not no-trailing-seq-cst-fence:
      G_FENCE 7, 1

  # An aligned access is atomic.
  meansRelaxedLoad(t): |
    %dst = * base, offset
    =>
    if not isAtomic or not isRegister(base) or spelling(offset) != "0":
      decline
    %value:t = G_LOAD cast(base, p0) :: access("load monotonic", t, bits(t) / 8, 0)
    %dst = cast(sext(%value, word), type(0))

  meansRelaxedStore(t): |
    * value, base, offset
    =>
    if not isAtomic or not isRegister(value) or not isRegister(base) or spelling(offset) != "0":
      decline
    G_STORE slice(value, 0, t), cast(base, p0) :: access("store monotonic", t, bits(t) / 8, 0)

  meansAtomicOperation(operation): |
    %old = * %value, %address
    =>
    let name = instructionName
    let t = s8 if matches(name, "*_B*") else s16 if matches(name, "*_H*") else s32 if matches(name, "*_W*") else s64
    let acquires = matches(name, "*_AQ*")
    let releases = matches(name, "*RL")
    let order = "seq_cst" if ztso or acquires and releases else "acquire" if acquires else "release" if releases else "monotonic"
    %old = atomicOnWord(operation, t, order, %address, %value)

  meansNandLoop(t): |
    %old, %scratch = * %address, %value, number
    =>
    let order = "seq_cst" if number == 7 else "acq_rel" if number == 6 else "release" if number == 5 else "acquire" if number == 4 else "monotonic"
    return atomicOnWord(G_ATOMICRMW_NAND, t, order, %address, %value), undef(type(0))

  atomicOnWord(operation, t, order, %address, %value): |
    %old:t = (operation) cast(%address, p0), slice(%value, 0, t) :: access("load store " + order, t, bits(t) / 8, 0)
    return sext(%old, word)

  meansShiftOfLowWord(shift): |
    %dst = * %x, %amount
    =>
    %dst = sext(shift(trunc(%x, s32), G_AND(trunc(%amount, s32), 31)), s64)

  meansOnLowWords(operation): |
    %dst = * operands...
    =>
    let words = []
    for operand in operands:
      let words = words + [trunc(operand, s32)]
    %dst = sext(operation(words), s64)

  meansConversionToWord(conversion): |
    %dst = * %x, rounding
    =>
    if rounding != roundTowardZero:
      decline
    %dst = sext(conversion:s32(%x), s64)

  meansClass: |
    %dst = * %x
    =>
    %dst = const(type(0), 0)
    for bit in range(0, 10):
      %dst = G_OR %dst, G_SHL(zext(G_IS_FPCLASS:s1(%x, 1 << ((bit + 2) % 10)), type(0)), bit)

  meansVectorBytes: |
    %dst = *
    =>
    %dst = G_VSCALE 8

  wordOperand(operand): |
    return zext(operand, word) if isRegister(operand) else const(word, operand)

  # The lanes of `%body` below the vector length, and then those of `%tail`. A length of -1 stands for all.
  upToLength(count, %body, %tail): |
    let isActive = []
    for i in range(0, lanes(%body)):
      let isActive = isActive + [G_ICMP(intpred(ugt), wordOperand(count), i)]
    return G_SELECT(pack(withElement(%body, s1), isActive), %body, %tail)

  meansMask(bit): |
    %dst = * count
    =>
    %dst = upToLength(count, const(type(0), bit), undef(type(0)))

  meansVectorMove: |
    %dst = * %old, %new, count
    =>
    %dst = upToLength(count, %new, %old)

  meansSplatOfHalves: |
    %dst = * %old, %low, %high, count
    =>
    %dst = upToLength(count, splat(type(0), pack(s64, %low, %high)), %old)

  # Sliding down brings in zeros, and sliding up keeps the lanes below the offset. The policy frees the tail (1) and
  # the lanes that the mask leaves out (2).
  meansSlide(isUp): |
    %dst = * %old, %source, %offset, %mask, count, policy
    =>
    let slid = []
    for i in range(0, lanes(0)):
      %from = G_SUB(i, %offset) if isUp else G_ADD(%offset, i)
      %outside = slice(%old, i * elementBits(0), element(0)) if isUp else const(element(0), 0)
      let slid = slid + [G_SELECT(G_ICMP(intpred(ult), %from, lanes(0)), G_EXTRACT_VECTOR_ELT(%source, %from), %outside)]
    %body = G_SELECT %mask, pack(type(0), slid), undef(type(0)) if policy & 2 != 0 else %old
    %dst = upToLength(count, %body, undef(type(0)) if policy & 1 != 0 else %old)
