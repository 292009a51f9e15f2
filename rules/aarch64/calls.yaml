# The calling convention and the stack.
define:
  replace integerSlotBits(bits): 32 if bits <= 32 else 64
  replace integerArgumentRegisters(bits): >-
    [$w0, $w1, $w2, $w3, $w4, $w5, $w6, $w7] if bits == 32 else [$x0, $x1, $x2, $x3, $x4, $x5, $x6, $x7]
  replace integerResultRegisters(bits): sublist(integerArgumentRegisters(bits), 0, 2)
  replace floatArgumentRegisters(bits): >-
    [] if not fp-armv8 else
    [$h0, $h1, $h2, $h3, $h4, $h5, $h6, $h7] if bits == 16 else [$s0, $s1, $s2, $s3, $s4, $s5, $s6, $s7] if bits == 32 else
    [$d0, $d1, $d2, $d3, $d4, $d5, $d6, $d7] if bits == 64 else [$q0, $q1, $q2, $q3, $q4, $q5, $q6, $q7]
  replace floatResultRegisters(bits): floatArgumentRegisters(bits)
  replace argumentWays(bits, kind, earlier): >-
    inMemory if bits > 128 else
    (inFloatRegister(floatArgumentRegisters(bits), bits, kind) if kind == "float" and fp-armv8
     else inIntegerRegisters(bits, 2 if bits > 64 and not isDarwin else 1))
    + onStack(naturalAlignBytes(scalar(bits)) if isDarwin else roundUp(bits, 64) / 8)
  replace resultWays(bits, kind): usualResultWays(bits, kind) + inMemory($x8)
  replace longDoubleBits: 64 if isDarwin or isWindows else 128
  # Other callers promise to keep more registers than a routine does, or take their arguments off the stack.
  replace tailCallReturn: >-
    "RET_ReallyLR" if callingConvention in ["", "fastcc", "swiftcc", "preserve_nonecc"] and not passesScalableVectors
    else ""

  preservedRegisters: '"csr_darwin_aarch64_aapcs" if isDarwin else "csr_aarch64_aapcs"'
  matrixAttributes: >-
    ["aarch64_new_za", "aarch64_in_za", "aarch64_out_za", "aarch64_inout_za", "aarch64_preserves_za", "aarch64_new_zt0",
     "aarch64_in_zt0", "aarch64_out_zt0", "aarch64_inout_zt0", "aarch64_preserves_zt0", "aarch64_za_state_agnostic"]
  reservesArgumentRegister: reserve-x1 or reserve-x2 or reserve-x3 or reserve-x4 or reserve-x5 or reserve-x6 or reserve-x7
  probeMethod: attribute("probe-stack") if hasAttribute("probe-stack") else moduleFlag("probe-stack")

opcodes:
  G_DYN_STACKALLOC:
    - expand(allocateOnWindows if isWindows else allocateWithProbes)

intrinsics:
  llvm.get.dynamic.area.offset:
    - expand(const(type(0), 0))

expansions:
  checkCall: |
    if streaming-mode or sme and anyOf(matrixAttributes, hasAttribute(it)):
      refuse "a library routine cannot be called in streaming mode, or while the matrix registers are in use"
    elif reservesArgumentRegister:
      refuse "no routine can be called while an argument register is reserved"

  replace beginCall(stackBytes): |
    ADJCALLSTACKDOWN stackBytes, 0, implicit-def $sp, implicit $sp

  # The routines that copy and fill memory hand back their first argument, so it stays in $x0.
  replace finishCall(symbol, registers, stackBytes): |
    checkCall
    let keepsFirst = opcode in [G_MEMCPY, G_MEMMOVE, G_MEMSET]
    BL symbol, preservedRegisters + ("_thisreturn" if keepsFirst else ""), implicit-def $lr, implicit $sp, registers
    ADJCALLSTACKUP stackBytes, 0, implicit-def $sp, implicit $sp

  replace finishTailCall(symbol, registers): |
    checkCall
    TCRETURNdi symbol, 0, preservedRegisters, implicit $sp, registers

  allocateWithProbes: |
    if probeMethod == "":
      decline
    elif probeMethod != "inline-asm":
      refuse "the target cannot probe the stack by `" + probeMethod + "`"
    %top = inClass(loweredStackPointer, "gpr64common")
    PROBED_STACKALLOC_DYN %top, implicit-def $sp, implicit-def $nzcv, implicit $sp
    return %top

  # The stack grows only if its pages are touched in order. `__chkstk` does that for as many units of 16 bytes.
  allocateOnWindows: |
    %top = loweredStackPointer
    if not hasAttribute("no-stack-arg-probe"):
      %units = G_LSHR G_ADD(G_SUB(G_PTRTOINT:s64(COPY:p0($sp)), G_PTRTOINT:s64(%top)), 15), 4
      beginCall(0)
      $x15 = COPY %units
      BL "&__chkstk", "csr_aarch64_stackprobe_windows", implicit-def $lr, implicit $sp, implicit $x15
      ADJCALLSTACKUP 0, 0, implicit-def $sp, implicit $sp
    $sp = COPY %top
    return %top
