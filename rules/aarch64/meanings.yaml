# What calls and the target's own instructions do, for `gisel run` and `gisel verify`. The legalizer does not read this.
define:
  replace registerLayouts: >-
    [["x#", "x#", 0, 64], ["w#", "x#", 0, 32], ["fp", "x29", 0, 64], ["lr", "x30", 0, 64], ["sp", "sp", 0, 64],
     ["wsp", "sp", 0, 32], ["z#", "z#", 0, 256], ["q#", "z#", 0, 128], ["d#", "z#", 0, 64], ["s#", "z#", 0, 32],
     ["h#", "z#", 0, 16], ["b#", "z#", 0, 8]]
  replace keptRegisters: '["sp", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "fpcr"]'
  replace calleeWordRegisters: "[[$x0, $w0], [$x1, $w1], [$x2, $w2], [$x3, $w3], [$x4, $w4], [$x5, $w5], [$x6, $w6], [$x7, $w7]]"
  replace calleeFloatRegisters(bits): "[[$q0, $d0, $s0, $h0], [$q1, $d1, $s1, $h1], [$q2, $d2, $s2, $h2]] if fp-armv8 else []"
  replace calleeKeeps(mask, name): >-
    matches(mask, "csr_*aarch64_aapcs") or matches(mask, "csr_*aarch64_aapcs_thisreturn") and matches(name, "mem*")
  replace mustProbeStack: not hasAttribute("no-stack-arg-probe") if isWindows else probeMethod != ""
  replace calleeAlignsPairs: not isDarwin
  # [name, what it does]. `ldclr` clears the bits of its operand.
  outlinedOperations: >-
    [["cas", G_ATOMIC_CMPXCHG], ["swp", G_ATOMICRMW_XCHG], ["ldadd", G_ATOMICRMW_ADD], ["ldclr", G_ATOMICRMW_AND],
     ["ldeor", G_ATOMICRMW_XOR], ["ldset", G_ATOMICRMW_OR]]
  outlinedOrderings: '[["relax", "monotonic"], ["acq", "acquire"], ["rel", "release"], ["acq_rel", "seq_cst"]]'

meanings:
  FADDHrr, FADDSrr, FADDDrr: meansArithmetic(G_STRICT_FADD)
  FSUBHrr, FSUBSrr, FSUBDrr: meansArithmetic(G_STRICT_FSUB)
  FMULHrr, FMULSrr, FMULDrr: meansArithmetic(G_STRICT_FMUL)
  FDIVHrr, FDIVSrr, FDIVDrr: meansArithmetic(G_STRICT_FDIV)
  G_GLOBAL_VALUE: meansGlobalAddress
  ADRP: meansPage
  G_ADD_LOW: meansSumWithPageOffset
  LOADgot: meansLoadFromTable
  MOVbaseTLS: meansThreadPointer
  ADDXri: meansSumWithSymbol
  LDRBBui, LDRHHui, LDRWui, LDRXui: meansShortLoad
  STRBBui, STRHHui, STRWui, STRXui: meansShortStore
  TLSDESC_CALLSEQ, TLSDESC_AUTH_CALLSEQ: meansDescriptorCall
  llvm.threadlocal.address: passOperandOn
  G_VASTART: startVariableArguments
  G_VAARG: takeVariableArgument
  llvm.va_copy: copyList
  G_AARCH64_PREFETCH: dropHint
  PROBED_STACKALLOC_DYN: meansProbedStackMove
  BL: meansCallOrProbe
  TCRETURNdi: meansTailCall(RET_ReallyLR)
  ADJCALLSTACKDOWN: meansCallStart
  ADJCALLSTACKUP: meansCallEnd
  CMP_SWAP_128*: meansExchangeOfHalves
  CASP*: meansExchangeOfPair
  REG_SEQUENCE: meansRegisterPair

expansions:
  meansPage: |
    %dst = * symbol
    =>
    %dst = cast(G_AND(wideAddressOf(symbolUnder("aarch64-page", symbol)), -4096), type(0))

  meansSumWithPageOffset: |
    %dst = * %page, symbol
    =>
    %address = cast(addressOfSymbol(symbolUnder("aarch64-pageoff, aarch64-nc", symbol)), s64)
    %dst = cast(G_ADD(cast(%page, s64), G_AND(%address, 4095)), type(0))

  meansLoadFromTable: |
    %dst = * symbol
    =>
    let variable = symbolUnder("aarch64-tls", symbol)
    if variable == "":
      return cast(wideAddressOf(symbolUnder("aarch64-got", symbol)), type(0))
    elif objectFormat != "elf":
      decline
    %dst = cast(offsetOfThreadVariable(variable, G_GLOBAL_VALUE:p0("%thread")), type(0))

  meansSumWithSymbol: |
    %dst = * base, symbol, shift
    =>
    if not ilp32 or shift != 0:
      return meansSumWithThreadOffset
    elif not isRegister(base) and symbol == 0:
      return zext(cast(G_FRAME_INDEX:p0(base), s32), s64)
    elif symbolUnder("aarch64-pageoff, aarch64-nc", symbol) == "":
      decline
    %dst = G_ADD base, G_AND(wideAddressOf(symbolUnder("aarch64-pageoff, aarch64-nc", symbol)), 4095)

  wideAddressOf(name): |
    return zext(cast(addressOfSymbol(name), scalar(bits(p0))), s64)

  # Only the low half of the address is looked at, so the rest must be clear.
  shortAddressIn(%base, offset): |
    if not ilp32 or offset != 0 or length(mem) != 1:
      decline
    return cast(G_ASSERT_ZEXT(%base, 32), p0)

  accessedType: |
    return s8 if "BB" in instructionName else s16 if "HH" in instructionName else s32 if "W" in instructionName else s64

  meansShortLoad: |
    %dst = * %base, offset
    =>
    %address = shortAddressIn(%base, offset)
    %value:accessedType = G_LOAD %address :: memPart(0, accessedType)
    %dst = zext(%value, type(0))

  meansShortStore: |
    * %value, %base, offset
    =>
    G_STORE trunc(%value, accessedType), shortAddressIn(%base, offset) :: memPart(0, accessedType)

  # The linker refuses an offset that the two halves do not hold.
  meansSumWithThreadOffset: |
    %dst = * %base, symbol, shift
    =>
    let high = symbolUnder("aarch64-hi12, aarch64-tls", symbol)
    let name = high + symbolUnder("aarch64-pageoff, aarch64-nc, aarch64-tls", symbol)
    if name == "" or shift != 0 or objectFormat != "elf":
      decline
    %offset = offsetOfThreadVariable(name, G_GLOBAL_VALUE:p0("%thread"))
    %dst = cast(G_ADD(cast(%base, s64), G_AND(%offset, 4095 if high == "" else -4096)), type(0))

  meansDescriptorCall: |
    * symbol, _...
    =>
    %offset = offsetOfThreadVariable(symbolUnder("aarch64-tls", symbol), G_GLOBAL_VALUE:p0("%thread"))
    overwriteRegisters
    giveRegister([$x0], %offset, false)

  meansCallOrProbe: |
    if callee == "__chkstk" and isWindows:
      copyTo($model_probed_bytes, G_SHL(takeRegister([$x15], s64), 4))
    else:
      meansCall

  # [opcode, bytes, ordering]
  outlinedAtomicNamed(name): |
    for operation in outlinedOperations:
      if matches(name, "__aarch64_" + operation[0] + "*"):
        for bytes in [1, 2, 4, 8] + ([16] if operation[0] == "cas" else []):
          for order in outlinedOrderings:
            if name == "__aarch64_" + operation[0] + bytes + "_" + order[0]:
              return [operation[1], bytes, order[1]]
    return []

  replace ownRoutineNamed(name): |
    let atomic = outlinedAtomicNamed(name)
    if length(atomic) == 0:
      return []
    let t = cInteger(8 * atomic[1])
    return ["own", t, [t, t, cPointer] if atomic[0] == G_ATOMIC_CMPXCHG else [t, cPointer]]

  replace ownRoutineResult(name, arguments): |
    let atomic = outlinedAtomicNamed(name)
    let t = type(arguments[0])
    let count = length(arguments) - 1
    let values = [G_XOR(arguments[0], -1)] if atomic[0] == G_ATOMICRMW_AND else sublist(arguments, 0, count)
    %old:t = (atomic[0]) arguments[count], values :: access("load store " + atomic[2], t, atomic[1], 0)
    return %old

  meansExchangeOfHalves: |
    %low, %high, %status = * %address, halves...
    =>
    if bits(0) == 0 or length(mem) == 0:
      decline
    %old:s128 = G_ATOMIC_CMPXCHG %address, pack(s128, sublist(halves, 0, 2)), pack(s128, sublist(halves, 2, 4)) :: mem
    return slice(%old, 0, s64), slice(%old, 64, s64), undef(s32)

  meansExchangeOfPair: |
    %old = * %expected, %new, %address
    =>
    if bits(0) != 128 or length(mem) == 0:
      decline
    %old = G_ATOMIC_CMPXCHG %address, %expected, %new :: mem

  meansRegisterPair: |
    %pair = * %low, even, %high, odd
    =>
    if bits(0) != 128 or spelling(even) != "%subreg.sube64" or spelling(odd) != "%subreg.subo64":
      decline
    %pair = pack(s128, %low, %high)
